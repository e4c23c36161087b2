import { runTree, withoutVariables, type Environment } from '@agent-cpr/proc';
import { MeshError } from '@agent-cpr/protocol';
import type { RepoContext } from './types.ts';

/** Who runs a command, and where. */
export interface Actor {
  context: RepoContext;
  user: string | undefined;
  env: Environment;
  cwd: string;
}

export interface ShellOptions {
  input?: string;
  timeoutMs?: number;
}

export type Setting = readonly [key: string, value: string];

const OUTPUT_CHARS_MAX = 32 * 1024 * 1024;
const COMPLAINT_CHARS_MAX = 8192;
const TIMEOUT_MS = 10 * 60_000;
const REDIRECTS_GIT = /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY|NAMESPACE|CONFIG_PARAMETERS)$/;
const SETTINGS: readonly Setting[] = [
  ['core.hooksPath', '/dev/null'],
  ['core.fsmonitor', 'false'],
  ['core.quotePath', 'false'],
  // A clone is removed as soon as the mirror has its commits.
  ['core.fsync', 'committed,reference'],
  ['gc.autoDetach', 'false'],
  ['log.showSignature', 'false'],
  ['color.ui', 'false'],
];

export const IDENTITY = { name: 'agent-cpr', email: 'agent-cpr@localhost' } as const;
/** Goes before a git command that makes a commit of its own. */
export const AS_OURSELVES = ['-c', `user.name=${IDENTITY.name}`, '-c', `user.email=${IDENTITY.email}`];

/** For git's own work. Settings travel here because an address may hold a password, and `ps` shows arguments. */
export function gitEnvironment(env: Environment, settings: readonly Setting[] = []): Environment {
  const all = [...settings, ...SETTINGS];
  const entries = all.flatMap(([key, value], index): Setting[] => [
    [`GIT_CONFIG_KEY_${index}`, key],
    [`GIT_CONFIG_VALUE_${index}`, value],
  ]);
  return {
    ...withoutVariables(env, REDIRECTS_GIT),
    ...Object.fromEntries(entries),
    GIT_CONFIG_COUNT: String(all.length),
    GIT_TERMINAL_PROMPT: '0',
    GIT_OPTIONAL_LOCKS: '0',
    GIT_NO_REPLACE_OBJECTS: '1',
    LC_ALL: 'C',
  };
}

/** The same user, in no repository. */
export const outside = (actor: Actor): Actor => ({ ...actor, cwd: '/', env: { ...actor.env, GIT_DIR: undefined } });

/** For clearing up, which a stop of the session must not cut short. */
export const unstoppable = (actor: Actor): Actor => ({ ...actor, context: { ...actor.context, signal: undefined } });

interface Exit {
  code: number | null;
  stdout: string;
  stderr: string;
}

async function runToExit(actor: Actor, command: readonly string[], options: ShellOptions): Promise<Exit> {
  const { timeoutMs = TIMEOUT_MS, input } = options;
  const { context, user, env, cwd } = actor;
  const output = { stdout: '', stderr: '' };
  const result = await runTree({
    command,
    env,
    cwd,
    input,
    timeoutMs,
    runAs: user,
    marker: context.marker,
    signal: context.signal,
    onStdout: (text) => (output.stdout += output.stdout.length > OUTPUT_CHARS_MAX ? '' : text),
    onStderr: (text) => (output.stderr += output.stderr.length > COMPLAINT_CHARS_MAX ? '' : text),
  });
  if (result.ending === 'not_started') throw new MeshError('failed', result.error ?? 'git did not start.');
  if (result.ending === 'aborted') throw new MeshError('failed', 'The session was stopped.');
  if (result.ending === 'timeout') throw new MeshError('failed', `git did not finish in ${timeoutMs / 1000} s.`);
  if (output.stdout.length > OUTPUT_CHARS_MAX)
    throw new MeshError('limit_reached', 'git printed more than the limit of 32 MiB.');
  return { code: result.exitCode, ...output };
}

function outputOf({ code, stdout, stderr }: Exit): string {
  if (code === 0) return stdout.replace(/\n$/, '');
  const lines = stderr.split('\n').filter((line) => line.trim() !== '' && !line.startsWith('hint:'));
  const complaint = lines.join(' ').replace(/\s+/g, ' ').trim() || `git ended with status ${code ?? 'unknown'}`;
  throw new MeshError('failed', complaint.replace(/\.?$/, '.'));
}

/** Runs a script that stops at its first failure. Values go in `args`, never in its text. */
export async function sh(
  actor: Actor,
  script: string,
  args: readonly string[] = [],
  options: ShellOptions = {},
): Promise<string> {
  return outputOf(await runToExit(actor, ['/bin/sh', '-ec', script, 'sh', ...args], options));
}

export async function git(actor: Actor, ...args: string[]): Promise<string> {
  return outputOf(await runToExit(actor, ['git', ...args], {}));
}

/** For a question that git answers with its exit status: undefined means no. */
export async function ask(actor: Actor, ...args: string[]): Promise<string | undefined> {
  const exit = await runToExit(actor, ['git', ...args], {});
  return exit.code === 1 ? undefined : outputOf(exit);
}

export const commitAt = (actor: Actor, name: string): Promise<string | undefined> =>
  ask(actor, 'rev-parse', '--quiet', '--verify', `${name}^{commit}`);

export const isAncestor = async (actor: Actor, older: string, newer: string): Promise<boolean> =>
  older === newer || (await ask(actor, 'merge-base', '--is-ancestor', older, newer)) !== undefined;

export const linesOf = (text: string): string[] => text.split('\n').filter(Boolean);

/** Points each ref at its commit, all at once. */
export async function setRefs(actor: Actor, refs: readonly (readonly [ref: string, id: string])[]): Promise<void> {
  await sh(actor, 'git update-ref --stdin', [], { input: refs.map(([ref, id]) => `update ${ref} ${id}\n`).join('') });
}
