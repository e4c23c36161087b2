import { existsSync } from 'node:fs';
import { childEnvironment, userManagerEnvironment } from './environment.ts';
import { controlGroupOf } from './process-table.ts';
import { run, type RunResult } from './run.ts';

export type UnitScope = 'user' | 'system';

export interface Unit {
  name: string;
  scope: UnitScope;
}

export interface UnitStatus extends Unit {
  loadState: string;
  activeState: string;
  subState: string;
  result: string;
  restart: string;
  /** Whether it last went down because someone stopped it, even if its program then exited badly. */
  wasStopped: boolean;
  mainPid: number | undefined;
  /** The first program of ExecStart. */
  program: string | undefined;
  environment: Record<string, string>;
  environmentFiles: string[];
  user: string;
}

const SYSTEMCTL_TIMEOUT_MS = 10_000;
const C_ESCAPES: Record<string, string> = { a: '\x07', b: '\b', f: '\f', n: '\n', r: '\r', t: '\t', v: '\v' };
const PROPERTIES = [
  'Id,LoadState,ActiveState,SubState,Result,Restart,MainPID,ExecStart,Environment,EnvironmentFiles,User',
  'ExecMainStartTimestampMonotonic,ActiveExitTimestampMonotonic,ExecMainExitTimestampMonotonic',
].join(',');

export async function systemctl(
  scope: UnitScope,
  args: readonly string[],
  timeoutMs: number = SYSTEMCTL_TIMEOUT_MS,
): Promise<RunResult> {
  const env = scope === 'user' ? userManagerEnvironment() : childEnvironment();
  return run('systemctl', [`--${scope}`, '--no-ask-password', ...args], { env, timeoutMs });
}

/** Undefined when the manager cannot be reached. A missing unit has the load state `not-found`. */
export async function showUnit(unit: Unit): Promise<UnitStatus | undefined> {
  const { ok, stdout } = await systemctl(unit.scope, ['show', `--property=${PROPERTIES}`, '--', unit.name]);
  return ok ? parseUnitStatus(unit, stdout) : undefined;
}

export function parseUnitStatus(unit: Unit, shown: string): UnitStatus {
  const all = (key: string): string[] =>
    shown.split('\n').flatMap((line) => (line.startsWith(`${key}=`) ? line.slice(key.length + 1) : []));
  const first = (key: string): string => all(key)[0] ?? '';
  const assignments = [...first('Environment').matchAll(/"((?:[^"\\]|\\.)*)"|(\S+)/g)].map(([, quoted, bare]) =>
    quoted === undefined ? (bare ?? '') : unescapeShown(quoted),
  );
  const when = (event: string): number => Number(first(`${event}TimestampMonotonic`));
  // On a stop the unit leaves "active" before its program exits; on a crash, after.
  const leftBeforeExit = when('ExecMainStart') < when('ActiveExit') && when('ActiveExit') < when('ExecMainExit');
  return {
    name: first('Id') || unit.name,
    scope: unit.scope,
    loadState: first('LoadState'),
    activeState: first('ActiveState'),
    subState: first('SubState'),
    result: first('Result'),
    restart: first('Restart'),
    wasStopped: leftBeforeExit && !['watchdog', 'oom-kill'].includes(first('Result')),
    mainPid: Number(first('MainPID')) || undefined,
    program: /path=(.+?) ; /.exec(first('ExecStart'))?.[1],
    environment: Object.fromEntries(
      assignments.map((pair) => [pair.slice(0, pair.indexOf('=')), pair.slice(pair.indexOf('=') + 1)]),
    ),
    environmentFiles: all('EnvironmentFiles')
      .map((entry) => entry.replace(/ \(ignore_errors=\w+\)$/, ''))
      .filter(Boolean),
    user: first('User'),
  };
}

/** systemctl shows control characters as C does. */
function unescapeShown(text: string): string {
  return text.replace(/\\(?:([0-7]{3})|(.))/g, (_, octal?: string, other: string = '') =>
    octal ? String.fromCharCode(Number.parseInt(octal, 8)) : (C_ESCAPES[other] ?? other),
  );
}

/** The service whose control group holds the process. The process need not be its main one. */
export async function serviceAround(pid: number): Promise<Unit | undefined> {
  const group = await controlGroupOf(pid);
  const name = group.split('/').findLast((part) => /\.(service|scope)$/.test(part));
  if (!name?.endsWith('.service') || name.startsWith('user@')) return undefined;
  return { name, scope: group.includes('/user@') ? 'user' : 'system' };
}

/** The last lines that a unit wrote to the journal. */
export async function journalOf(unit: Unit, lines: number, sinceMs?: number): Promise<string[]> {
  const since = sinceMs === undefined ? [] : [`--since=@${Math.floor(sinceMs / 1000)}`];
  const match = `${unit.scope === 'user' ? '--user-unit' : '--unit'}=${unit.name}`;
  const { stdout } = await run(
    'journalctl',
    [match, `--lines=${lines}`, '--output=cat', '--no-pager', '--quiet', ...since],
    {
      timeoutMs: SYSTEMCTL_TIMEOUT_MS,
    },
  );
  return stdout.split('\n').filter(Boolean).slice(-lines);
}

/** Whether the host is on its way to a reboot or a power-off. */
export async function isShuttingDown(): Promise<boolean> {
  const WAIT_MS = 2000;
  return (
    existsSync('/run/systemd/system') &&
    (await systemctl('system', ['is-system-running'], WAIT_MS)).stdout === 'stopping'
  );
}
