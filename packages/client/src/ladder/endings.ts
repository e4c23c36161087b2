import type { Ending, Knowledge, Repair, Sighting, Verdict } from './types.ts';

/** Every ending also tells what became of a session, since that is the one step that removes data. */
export function ending(
  { agent, kill, namedSession }: Knowledge,
  verdict: Verdict,
  message: string,
  nextStep?: string,
): Ending {
  const undo = `\`cpr restore-session ${agent} ${kill?.session ?? ''}\` puts it back.`;
  let note =
    namedSession !== undefined && verdict !== 'needs_confirm' ? `Session ${namedSession} was not removed.` : '';
  if (kill?.outcome === 'ok') note = `Session ${kill.session} was removed; ${undo}`;
  if (kill?.outcome === 'lost') note = `Session ${kill.session} may have been removed; ${undo}`;
  if (kill?.outcome === 'failed') note = `kill-session failed. ${kill.error.message}`;
  return { do: 'end', verdict, message: `${message.trim()} ${note}`.trim(), nextStep };
}

export function leftAlone(known: Knowledge, why: string, nextStep: string): Ending {
  return ending(known, 'left_alone', why, nextStep);
}

export function needsPerson(known: Knowledge, why: string, nextStep: string = `cpr logs ${known.agent}`): Ending {
  return ending(known, 'needs_person', why, nextStep);
}

export function needsConfirm(known: Knowledge, { isService }: Sighting, repair: Repair): Ending {
  const { agent, namedSession, routes, givenUp } = known;
  const fallback = isService
    ? ''
    : '. If that fails and the error names one session, it would back up and remove that session';
  const plan =
    repair.do === 'kill-session'
      ? `back up and remove session ${repair.session}, because ${repair.why}`
      : `restart the gateway, because ${repair.why}${fallback}`;
  const [via = 'nats'] = routes;
  const flags = [
    ...(namedSession === undefined ? [] : [`--session ${namedSession}`]),
    ...(via !== 'nats' && givenUp.length === 0 ? [`--via ${via}`] : []),
  ];
  const nextStep = ['cpr recover', agent, '--confirm', ...flags].join(' ');
  return ending(known, 'needs_confirm', `Nothing was changed. With --confirm it would ${plan}.`, nextStep);
}

export function unreachable(known: Knowledge): Ending {
  const { agent, givenUp, restart } = known;
  const tried = givenUp.map(({ via }) => via).join(', ');
  const open = restart?.outcome === 'lost' ? 'The restart may have been carried out.' : '';
  const done = restart?.outcome === 'ok' ? 'The restart was reported done, but could not be verified.' : '';
  const more = tried === 'nats' ? ` To give it a second route, set peers.${agent}.ssh in the config.` : '';
  const nextStep = `${givenUp.at(-1)?.error.next_step ?? `Check ${agent}'s host.`}${more}`;
  return ending(
    known,
    'unreachable',
    `${agent} does not answer by any route (tried: ${tried}). ${open}${done}`,
    nextStep,
  );
}

export function unreadable(known: Knowledge): Ending {
  const { agent } = known;
  return needsPerson(
    known,
    `${agent} runs an older daemon, whose status does not say whether the gateway is well.`,
    `Read the status above, and if need be run \`cpr restart-gateway ${agent} --confirm\`. \`cpr install\` on its host upgrades it.`,
  );
}

export function well(known: Knowledge, { findings, isForeign }: Sighting): Ending {
  const { agent, restart, kill, givenUp, waitedMs } = known;
  const running = isForeign ? 'The gateway is running, says an older daemon.' : 'The gateway is running.';
  if (kill?.outcome === 'failed') return needsPerson(known, running, kill.error.next_step ?? `cpr sessions ${agent}`);
  const silence = givenUp.find(({ via }) => via === 'nats');
  const model = findings.find(({ code }) => code === 'model_failing');
  const message = [running, model?.message, silence && 'Its daemon did not answer over NATS.']
    .filter(Boolean)
    .join(' ');
  const verdict = restart || kill || waitedMs > 0 ? 'recovered' : 'healthy';
  // What a lost repair left open, this status has settled.
  const aboutSilence = silence?.wasRepair ? `cpr ping ${agent} --via nats` : silence?.error.next_step;
  return ending(known, verdict, message, model?.next_step ?? aboutSilence);
}

/** The ladder has no rung left. */
export function stillDown(known: Knowledge, { state, findings }: Sighting): Ending {
  const { agent, restart } = known;
  const error = restart?.outcome === 'failed' ? restart.error : undefined;
  const [changed, spent] = ['config_changed', 'budget_spent'].map((code) => findings.find((one) => one.code === code));
  const why = error?.message ?? (restart ? 'It failed again after the restart.' : (spent?.message ?? ''));
  const message = `The gateway is still ${state ?? 'down'}. ${why}`;
  if (changed && error?.code !== 'forbidden')
    return needsPerson(known, `${message} ${changed.message}`, `cpr rollback-config ${agent} --confirm`);
  const pastBudget = `Find the cause with \`cpr logs ${agent}\`, or pass the budget with \`cpr restart-gateway ${agent} --confirm --force\`.`;
  return needsPerson(known, message, error?.next_step ?? (spent && pastBudget));
}
