import { TEAM_DEFAULTS } from '@agent-cpr/calls';
import { runTree } from '@agent-cpr/proc';
import { explain } from '@agent-cpr/protocol';
import { inMirror, refs } from './places.ts';
import { git } from './shell.ts';
import type { CommandResult, RepoContext, Workspace } from './types.ts';
import { presentable } from './wording.ts';

const TAIL_CHARS = 8192;
const SHOWN_CHARS = 400;
const SUBJECTS = { setup: 'The set-up command', test: 'The test command' };

/** Runs one of the project's own commands as `runAs`. */
export async function runCommand(
  context: RepoContext,
  { path, commands }: Workspace,
  kind: 'setup' | 'test',
): Promise<CommandResult> {
  const command = commands[kind];
  if (command === null) return { outcome: 'absent' };
  const { marker, runAs, signal, testTimeoutMs: timeoutMs = TEAM_DEFAULTS.testTimeoutMs } = context;
  let tail = '';
  const onOutput = (text: string): void => {
    tail = (tail + text).slice(-TAIL_CHARS);
    context.onOutput?.(text);
  };
  const {
    ending,
    exitCode,
    signal: killedBy,
    error,
  } = await runTree({
    marker,
    runAs,
    signal,
    timeoutMs,
    cwd: path,
    onStdout: onOutput,
    onStderr: onOutput,
    command: ['/bin/sh', '-c', command],
    // CI keeps test runners out of their watch mode.
    env: { CI: 'true', ...context.env },
  });
  if (ending === 'exited' && exitCode === 0) return { outcome: 'passed' };
  const how = {
    exited: killedBy ? `was ended by ${killedBy}` : `exited with status ${exitCode ?? 'unknown'}`,
    timeout: `did not finish within test_timeout (${timeoutMs / 1000} s)`,
    aborted: 'was stopped',
    not_started: 'did not start',
  }[ending];
  const said = presentable(context, error ?? tail, Infinity)
    .replace(/\s+/g, ' ')
    .trim()
    .slice(-SHOWN_CHARS);
  return {
    outcome: 'failed',
    note: presentable(context, `${SUBJECTS[kind]} (${command}) ${how}${said ? `: ${said}` : '.'}`),
  };
}

/** Does not throw. */
export const runSetup = (context: RepoContext, workspace: Workspace): Promise<CommandResult> =>
  runCommand(context, workspace, 'setup');

/** The baseline: call it once, after `runSetup` and before the members start. Does not throw. */
export async function runTests(context: RepoContext, workspace: Workspace): Promise<CommandResult> {
  const result = await runCommand(context, workspace, 'test');
  // Kept work may be what broke the tests, and must not pass for a project whose tests always failed.
  if (result.outcome !== 'passed' && workspace.hasKeptWork) return result;
  const ref = refs.passed(workspace.branch);
  try {
    await git(
      await inMirror(context, workspace),
      'update-ref',
      ...(result.outcome === 'passed' ? [ref, workspace.base] : ['-d', ref]),
    );
    return result;
  } catch (error) {
    return { note: presentable(context, `The baseline was not recorded: ${explain(error)}`), ...result };
  }
}
