import type { RunView } from '@agent-cpr/client';
import { likelyMeant, MeshError } from '@agent-cpr/protocol';
import type { Command } from 'commander';
import { openSession, type Session } from '../cron/session.ts';
import { nextStepLines, printJsonText, printOutput, remark, report } from '../output.ts';
import { untilStopped } from '../stopping.ts';
import { clean, oneLine } from '../style.ts';
import { chooseTeam } from './choose.ts';

/** After that, the session is probably running the tests on what it has. */
const STOP_WAIT_MS = 30_000;

export async function logs(command: Command): Promise<void> {
  const session = await openSession(command, 'reads');
  const { team, globals, options } = session;
  const job = await chooseTeam(session, command.args[0]);
  const { follow, member, run } = command.opts<{ follow?: boolean; member?: string; run?: string }>();
  if (member !== undefined && run === undefined) await requireMember(session, job, member);
  let log = '';
  const onText = (text: string): void => {
    log = globals.json ? log + text : text;
    if (!globals.json) printOutput(text);
  };
  const found = await team.logs(job, { ...options, follow, member, run, onText, signal: untilStopped() });
  if (globals.json) printJsonText(JSON.stringify({ job, run: found.run, member: member ?? null, log }));
  if (log !== '') return;
  const reason = (await session.cron.output(job, { ...options, run: found.run })).run.reason ?? '';
  remark(globals, (style) => [
    oneLine(`The worker has no log of ${found.run}. ${reason}`.trim()),
    ...nextStepLines(`cpr team status ${job}`, globals, style),
  ]);
}

async function requireMember({ cron, options }: Session, job: string, member: string): Promise<void> {
  const names = Object.keys((await cron.show(job, options)).spec.team?.members ?? {});
  if (names.length === 0 || names.includes(member)) return;
  const meant = likelyMeant(member, names);
  throw new MeshError('usage', `${job} has no member named ${member}.`, {
    nextStep: meant ? `Did you mean ${meant}?` : `Its members are ${names.join(', ')}.`,
  });
}

export async function stop(command: Command): Promise<void> {
  const session = await openSession(command, 'changes');
  const { cron, team, globals, options } = session;
  const job = await chooseTeam(session, command.args[0]);
  const { runs, skipped } = await team.stop(job, { ...options, skip: command.opts<{ skip?: boolean }>().skip });
  const signal = AbortSignal.timeout(globals.timeout ?? STOP_WAIT_MS);
  const ended = await Promise.all(runs.map(({ run }) => cron.wait(job, run, { ...options, signal })));
  const [after] = await team.status(job, options);
  const next = after?.next_project && after.next_project !== skipped ? ` on ${after.next_project}` : '';
  const goesOn = `The next tick starts a session${next}. To prevent that: \`cpr cron pause ${job}\``;
  report(globals, { ok: true, job, runs: ended.map(({ run }) => run), skipped }, (style) => [
    ...(ended.length === 0 ? [`${job} has no session in progress.`] : []),
    ...ended.flatMap(({ run, output }) => [stopWords(run), ...(output ? [clean(output).trimEnd()] : [])]),
    ...(skipped === null ? [] : [oneLine(`The rotation leaves ${skipped}.`)]),
    ...nextStepLines(after?.paused ? undefined : goesOn, globals, style),
  ]);
}

function stopWords({ run, outcome, worker }: RunView): string {
  return oneLine(
    outcome === 'running' ? `Told ${worker ?? 'its worker'} to stop ${run}. It has not ended yet.` : `Stopped ${run}.`,
  );
}
