import { timeoutMsOf } from '@agent-cpr/calls';
import { findSystemProgram, runTree, type TreeResult } from '@agent-cpr/proc';
import { formatDuration } from '@agent-cpr/protocol';
import type { Run } from './attempt.ts';
import { notStarted, stopped, type Ending } from './ending.ts';
import { writeContextFiles } from './folder.ts';
import { hermesScript, type Launch } from './hermes-script.ts';
import { Capture } from './output.ts';
import { declinesToWake, isSilent } from './wording.ts';

const STDERR_CHARS_SHOWN = 800;

let shell: string | undefined;

export async function runScriptAlone(run: Run): Promise<Ending> {
  const ending = await runScript(run, run.claim.output);
  if (ending.outcome !== 'ok') return ending;
  const text = ending.output?.trim() ?? '';
  if (run.order.spec.script_style !== 'hermes') return { ...ending, quiet: text === '' };
  return { ...ending, output: text, quiet: text === '' || isSilent(text) || declinesToWake(run.claim.output.lastLine) };
}

export async function runScript(run: Run, stdout: Capture): Promise<Ending> {
  const { claim, order, runAs } = run;
  const { command, cwd, env, limitMs } =
    order.spec.script_style === 'hermes' ? await hermesScript(run) : shellScript(run);
  const files = order.context.length > 0 && (await writeContextFiles(claim.token, order.context, runAs !== undefined));
  const stderr = new Capture();
  const tree = await runTree({
    command,
    cwd,
    env: files ? { ...env, CPR_CONTEXT_DIR: files } : env,
    marker: claim.token,
    runAs,
    timeoutMs: Math.min(limitMs, run.deadlineMs - performance.now()),
    signal: claim.stop.signal,
    onStdout: (chunk) => void stdout.add(chunk),
    onStderr: (chunk) => void stderr.add(chunk),
    onStarted: () => void (claim.startedAt ??= new Date().toISOString()),
  });
  if (tree.ending === 'not_started') return notStarted(tree.error ?? 'The script could not be started.');
  const ending = await judge(run, tree, { stdout, stderr, limitMs });
  return tree.error === undefined ? ending : { ...ending, reason: `${tree.error} ${ending.reason ?? ''}`.trim() };
}

async function judge(
  run: Run,
  { ending, exitCode, signal }: TreeResult,
  { stdout, stderr, limitMs }: { stdout: Capture; stderr: Capture; limitMs: number },
): Promise<Ending> {
  const output = stdout.isEmpty ? '' : stdout.text(await run.redactor());
  if (ending === 'aborted') return { ...stopped(run.claim.stop.signal), output };
  if (ending === 'exited' && exitCode === 0) return { outcome: 'ok', exit_code: 0, output };

  const said = stderr.ending(await run.redactor(), STDERR_CHARS_SHOWN);
  const because = (what: string): string => `The script ${what}${said ? `: ${said}` : '.'}`;
  if (ending === 'timeout')
    return {
      outcome: 'timeout',
      failure: 'timeout',
      reason: because(`did not end within ${formatDuration(limitMs)}`),
      output,
    };
  const reason = because(
    typeof exitCode === 'number' ? `exited with ${exitCode}` : `was ended by ${signal ?? 'a signal'}`,
  );
  return { outcome: 'failed', failure: 'script', reason, exit_code: exitCode ?? undefined, output };
}

function shellScript({ order: { spec }, cwd, env }: Run): Launch {
  shell ??= findSystemProgram('bash') ?? '/bin/sh';
  // Bash reads ~/.bashrc when its input is a socket, as Node's pipes are.
  const flags = shell === '/bin/sh' ? [] : ['--norc'];
  return { command: [shell, ...flags, '-c', spec.script ?? ''], cwd, env, limitMs: timeoutMsOf(spec) };
}
