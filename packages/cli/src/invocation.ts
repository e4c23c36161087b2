import { realpathSync } from 'node:fs';
import { delimiter, join, relative } from 'node:path';
import { findProgram, ownProgram, packageRoot, shellQuote } from '@agent-cpr/proc';
import { isCommandName } from '@agent-cpr/protocol';
import type { Globals } from './globals.ts';

type Carried = Pick<Globals, 'nats' | 'config' | 'as' | 'via'>;

/** How this user types `cpr`, with the flags that reach the same mesh: `cpr`, `npx cpr --nats URL` and so on. */
export function cprCommand({ nats, config, as }: Carried = {}): string {
  // A password in the URL must not be printed.
  const flags = Object.entries({ nats: nats?.replace(/(^|,|\/\/)[^/,]*@/g, '$1LOGIN@'), config, as });
  const words = flags.flatMap(([name, value]) => (value === undefined ? [] : [`--${name}`, value]));
  return [...programWords(), ...words].map(shellQuote).join(' ');
}

/** Rewrites each `cpr ...` in a next step so that it works as typed. */
export function asTyped(text: string, flags: Carried = {}): string {
  return withRoute(text, flags.via).replace(/(?<=^|[\s`(])(?<!--only )cpr(?= [a-z-])/g, () => cprCommand(flags));
}

/** An agent that was reached by another route is best reached that way again. */
function withRoute(text: string, via: string | undefined): string {
  if (via === undefined || via === 'nats' || text.includes('--via')) return text;
  return text.replace(/\bcpr ([a-z-]+) [\w-]+/g, (words, name: string) =>
    isCommandName(name) || name === 'recover' ? `${words} --via ${via}` : words,
  );
}

function programWords(): string[] {
  const { PATH = '', INIT_CWD, npm_command } = process.env;
  const [node, script = ''] = ownProgram('cpr');
  const isOurs = (path: string | undefined): boolean =>
    path !== undefined && realpathSync(path) === realpathSync(script);
  // npm puts folders on PATH that the user's shell does not have.
  const folders = PATH.split(delimiter).filter((folder) => !npm_command || !folder.endsWith('node_modules/.bin'));
  const shellPath = folders.join(delimiter);
  if (isOurs(findProgram('cpr', shellPath))) return ['cpr'];

  const cwd = (npm_command && INIT_CWD) || process.cwd();
  // Anywhere else, npx would fetch an unrelated package of that name.
  const npxFindsUs = cwd === packageRoot() || isOurs(findProgram(join(cwd, 'node_modules/.bin/cpr')));
  if (npm_command === 'exec' && npxFindsUs) return ['npx', 'cpr'];
  const nearby = relative(cwd, script);
  return [findProgram('node', shellPath) ? 'node' : node, nearby.startsWith('..') ? script : nearby];
}
