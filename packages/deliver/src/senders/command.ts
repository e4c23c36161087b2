import type { Target } from '@agent-cpr/config';
import { commandArguments, foreignEnvironment, run, type Environment } from '@agent-cpr/proc';
import { formatDuration } from '@agent-cpr/protocol';
import type { Notice } from '../notice.ts';
import type { Failure, Plan } from '../sender.ts';

/** How a shell says that it cannot run, or cannot find, a program. */
const CANNOT_RUN = [126, 127];

export function command({ run: line, folder, timeoutMs }: Target & { kind: 'command' }, notice: Notice): Plan {
  const part = async (signal?: AbortSignal): Promise<Failure | undefined> => {
    const [program, ...args] = commandArguments(line);
    const env = { ...foreignEnvironment(), ...variablesOf(notice) };
    const input = notice.text.replace(/[^\n]$/, '$&\n');
    const { ok, exitCode, timedOut, stderr } = await run(program, args, { timeoutMs, cwd: folder, env, input, signal });
    if (ok) return undefined;
    if (timedOut) return { isPermanent: false, reason: `The command did not end within ${formatDuration(timeoutMs)}.` };
    const lastLine = stderr.trim().split('\n').at(-1) ?? '';
    const ending = exitCode === undefined ? 'failed' : `exited with ${exitCode}`;
    return {
      isPermanent: exitCode === undefined ? /\((ENOENT|EACCES)\)\.$/.test(stderr) : CANNOT_RUN.includes(exitCode),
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
