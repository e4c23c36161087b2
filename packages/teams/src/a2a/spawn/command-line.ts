import { join } from 'node:path';
import type { Cli, SpawnOptions } from './options.ts';

export interface Kit {
  path: string;
  text: string;
}

const BEGIN = 'Begin.';
const TURNS_MAX = '200';
/** claude refuses to skip permissions for root, but takes a list of allowed tools. */
const ROOT_PERMISSIONS = [
  '--permission-mode=acceptEdits',
  '--allowedTools=Bash,Read,Write,Edit,Glob,Grep,WebFetch,WebSearch',
];

/** Where each CLI is looked for, in order. */
export function placesOf(cli: Cli, home: string): string[] {
  if (cli === 'claude') return [join(home, '.local/bin/claude'), 'claude', join(home, '.claude/local/claude')];
  return cli === 'opencode' ? [join(home, '.opencode/bin/opencode'), 'opencode-bin', 'opencode'] : ['pi'];
}

const option = (flag: string, value: string | number | undefined): string[] =>
  value === undefined ? [] : [flag, String(value)];

/** The kit goes by its path or on stdin, because any user can read a command line. */
export function argumentsOf(options: SpawnOptions, kit: Kit, isRoot: boolean): { args: string[]; input?: string } {
  const { cli, model, provider, budgetUsd } = options;
  if (cli === 'opencode')
    return {
      args: ['run', '--dangerously-skip-permissions', ...option('-m', model)],
      input: `${kit.text.trimEnd()}\n\n---\n${BEGIN}`,
    };
  if (cli === 'pi')
    return {
      args: [
        ...['-p', ...option('--model', model), ...option('--provider', provider)],
        ...['--append-system-prompt', kit.path, BEGIN],
      ],
    };
  return {
    args: [
      ...['-p', BEGIN, '--max-turns', TURNS_MAX, ...option('--model', model), ...option('--max-budget-usd', budgetUsd)],
      ...(isRoot ? ROOT_PERMISSIONS : ['--dangerously-skip-permissions']),
      ...['--append-system-prompt-file', kit.path],
    ],
  };
}
