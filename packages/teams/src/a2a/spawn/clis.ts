import { join } from 'node:path';
import type { SpawnOptions } from './options.ts';

export interface Kit {
  path: string;
  text: string;
}

export type Cli = 'claude' | 'opencode' | 'pi';

/** How `a2a-spawn` starts a CLI: as a2a-skill does, which is not how a job or a team does. */
interface Spawnable {
  /** Where it is looked for, in order. */
  places(home: string): string[];
  /** The kit goes by its path or on stdin, because any user can read a command line. */
  commandLine(options: SpawnOptions, kit: Kit, isRoot: boolean): { args: string[]; input?: string };
  hasCostLimit?: boolean;
  /** The user to whom root hands it, if there is such a user. */
  userForRoot?: string;
}

const BEGIN = 'Begin.';
const TURNS_MAX = '200';
/** claude refuses to skip permissions for root, but takes a list of allowed tools. */
const ROOT_PERMISSIONS = [
  '--permission-mode=acceptEdits',
  '--allowedTools=Bash,Read,Write,Edit,Glob,Grep,WebFetch,WebSearch',
];

const option = (flag: string, value: string | number | undefined): string[] =>
  value === undefined ? [] : [flag, String(value)];

export const CLIS: Record<Cli, Spawnable> = {
  claude: {
    places: (home) => [join(home, '.local/bin/claude'), 'claude', join(home, '.claude/local/claude')],
    commandLine: ({ model, budgetUsd }, kit, isRoot) => ({
      args: [
        ...['-p', BEGIN, '--max-turns', TURNS_MAX],
        ...option('--model', model),
        ...option('--max-budget-usd', budgetUsd),
        ...(isRoot ? ROOT_PERMISSIONS : ['--dangerously-skip-permissions']),
        ...['--append-system-prompt-file', kit.path],
      ],
    }),
    hasCostLimit: true,
    userForRoot: 'agent',
  },
  opencode: {
    places: (home) => [join(home, '.opencode/bin/opencode'), 'opencode-bin', 'opencode'],
    commandLine: ({ model }, kit) => ({
      args: ['run', '--dangerously-skip-permissions', ...option('-m', model)],
      input: `${kit.text.trimEnd()}\n\n---\n${BEGIN}`,
    }),
  },
  pi: {
    places: () => ['pi'],
    commandLine: ({ model, provider }, kit) => ({
      args: [
        ...['-p', ...option('--model', model), ...option('--provider', provider)],
        ...['--append-system-prompt', kit.path, BEGIN],
      ],
    }),
  },
};

export const isCli = (name: string): name is Cli => Object.hasOwn(CLIS, name);
