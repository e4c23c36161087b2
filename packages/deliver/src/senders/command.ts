import type { Target } from '@agent-cpr/config';
import { commandArguments, foreignEnvironment, run, SHELL_CANNOT_RUN, type Environment } from '@agent-cpr/proc';
import { formatDuration } from '@agent-cpr/protocol';
import type { Notice } from '../notice.ts';
import type { Failure, Plan } from '../sender.ts';

const LASTING_START_FAILURES: unknown[] = ['ENOENT', 'EACCES'];

export function command({ run: line, folder, timeoutMs }: Target & { kind: 'command' }, notice: Notice): Plan {
  const part = async (signal?: AbortSignal): Promise<Failure | undefined> => {
    const [program, ...args] = commandArguments(line);
    const env = { ...foreignEnvironment(), ...variablesOf(notice) };
    const input = notice.text.replace(/[^\n]$/, '$&\n');
    const options = { timeoutMs, cwd: folder, env, input, signal };
    const { ok, exitCode, startFailure, timedOut, stderr } = await run(program, args, options);
    if (ok) return undefined;
    if (timedOut) return { isPermanent: false, reason: `The command did not end within ${formatDuration(timeoutMs)}.` };
    const lastLine = stderr.trim().split('\n').at(-1) ?? '';
    const ending = exitCode === undefined ? 'failed' : `exited with ${exitCode}`;
    return {
      isPermanent:
        exitCode === undefined ? LASTING_START_FAILURES.includes(startFailure) : SHELL_CANNOT_RUN.includes(exitCode),
      reason: `The command ${ending}${lastLine ? `: ${lastLine}` : '.'}`,
    };
  };
  return { parts: [part], gapMs: 0 };
}

function variablesOf({ id, title, severity, at, fields }: Notice): Environment {
  return Object.fromEntries(
    [...Object.entries(fields), ...Object.entries({ id, title, severity, at })].map(([name, value]) => [
      `CPR_NOTICE_${name.toUpperCase().replace(/\W/g, '_')}`,
      value.replaceAll('\0', ''),
    ]),
  );
}
