import type { Recovery, RecoveryStep, Verdict, Via } from '@agent-cpr/client';
import { EXIT, isSessionId, MeshError } from '@agent-cpr/protocol';
import type { Command } from 'commander';
import { globalsOf, type Globals } from '../globals.ts';
import { asTyped } from '../invocation.ts';
import { nextStepLines, print, raiseExitStatus, report } from '../output.ts';
import { clean, indent, labelled, roomOn, styleFor, type Style } from '../style.ts';
import { openClient } from './run.ts';

const OUTCOME_COLOUR: Record<RecoveryStep['outcome'], keyof Style> = {
  started: 'cyan',
  ok: 'bold',
  failed: 'red',
  no_reply: 'yellow',
};

const VERDICT_LOOK: Record<Verdict, [words: string, colour: keyof Style]> = {
  healthy: ['is healthy', 'green'],
  recovered: ['has recovered', 'green'],
  left_alone: ['was left alone', 'yellow'],
  needs_confirm: ['needs a repair', 'yellow'],
  needs_person: ['needs a person', 'red'],
  unreachable: ['is unreachable', 'red'],
};

const STEP_WIDTH = 'restart-gateway  '.length;
const VIA_WIDTH = 'kubectl  '.length;

export async function runRecover(agent: string, command: Command): Promise<void> {
  const globals = globalsOf(command);
  const { confirm, session, via } = command.opts<{ confirm?: boolean; session?: string; via?: Via }>();
  if (session !== undefined && !isSessionId(session))
    throw new MeshError('usage', '--session must be an id that the sessions command lists.', {
      nextStep: `cpr sessions ${agent}`,
    });
  const client = await openClient(command, true);
  if (client instanceof MeshError) throw client;
  const onStep = globals.json ? undefined : (step: RecoveryStep): void => print(stepLines(step, styleFor()));
  const recovery = await client.recover(agent, { confirm, session, via, timeoutMs: globals.timeout, onStep });
  if (!recovery.ok) raiseExitStatus(recovery.verdict === 'unreachable' ? EXIT.unreachable : EXIT.failed);
  report(globals, recovery, (style) => endingLines(recovery, globals, style));
}

function stepLines({ step, via, outcome, summary, evidence }: RecoveryStep, style: Style): string[] {
  const room = roomOn(process.stdout);
  const label = style[OUTCOME_COLOUR[outcome]](step.padEnd(STEP_WIDTH)) + style.dim(via.padEnd(VIA_WIDTH));
  const margin = ' '.repeat(STEP_WIDTH + VIA_WIDTH) + style.dim('| ');
  return [...labelled(label, clean(summary), room), ...evidence.flatMap((line) => labelled(margin, clean(line), room))];
}

/** The closing message, without an error that a step has printed in full. */
function withoutRepeats({ message, steps }: Recovery): string {
  const told = steps.flatMap(({ outcome, summary, evidence }) =>
    outcome === 'failed'
      ? [summary]
      : evidence.flatMap((line) => /^config_(?!changed)\w+: (.+)/s.exec(line)?.[1] ?? []),
  );
  const repeated = told.findLast((text) => text !== '' && message.includes(text));
  return repeated === undefined ? message : message.replace(repeated, 'The cause is shown above.');
}

function endingLines(recovery: Recovery, globals: Globals, style: Style): string[] {
  const { agent, verdict, via, next_step } = recovery;
  const [words, colour] = VERDICT_LOOK[verdict];
  const room = roomOn(process.stdout, 2);
  // A new recovery should try every route again.
  const carried = verdict === 'needs_confirm' ? globals : { ...globals, via: via ?? globals.via };
  const text = labelled('', asTyped(clean(withoutRepeats(recovery)), carried), room);
  return [
    '',
    style.bold(style[colour](`${agent} ${words}.`)),
    ...indent([...text, ...nextStepLines(next_step, carried, style, room)]),
  ];
}
