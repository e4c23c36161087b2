import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import { MeshError } from '@agent-cpr/protocol';

export function takeProfileFlag(args: string[]): { profile: string | undefined; rest: string[] } {
  const words = args.flatMap((arg) => (arg.startsWith('--profile=') ? ['-p', arg.slice('--profile='.length)] : arg));
  const at = words.findIndex((word) => word === '-p' || word === '--profile');
  if (at < 0) return { profile: undefined, rest: words };
  return { profile: words[at + 1], rest: words.toSpliced(at, 2) };
}

/** Picks the home as Hermes does: HERMES_HOME alone does not beat the root's active_profile. */
export function resolveHome(flag: string | undefined, env: NodeJS.ProcessEnv): string {
  const usualRoot = join(env.HOME ?? homedir(), '.hermes');
  const given = env.HERMES_HOME ? resolve(env.HERMES_HOME) : usualRoot;
  const isProfile = basename(dirname(given)) === 'profiles';
  const root = given.startsWith(`${usualRoot}/`) ? usualRoot : isProfile ? dirname(dirname(given)) : given;
  const profile = flag ?? (isProfile ? undefined : activeProfile(root));
  if (profile === undefined) return given;
  if (profile === 'default') return root;
  const home = join(root, 'profiles', profile);
  if (/^[a-z0-9][a-z0-9_-]{0,63}$/.test(profile) && existsSync(home)) return home;
  throw new MeshError('failed', `There is no profile named ${profile}.`, {
    nextStep: `Name a folder in ${join(root, 'profiles')}, or default.`,
  });
}

function activeProfile(root: string): string | undefined {
  const file = join(root, 'active_profile');
  const name = existsSync(file) ? readFileSync(file, 'utf8').trim() : '';
  return name === '' || name === 'default' ? undefined : name;
}
