import { join } from 'node:path';
import type { Config, ConfigFlags } from '@agent-cpr/config';
import type { Child, Children } from './children.ts';
import type { Venue } from './venue.ts';

/** What one service of `cpr up` is started with. */
export interface Stage {
  config: Config;
  flags: ConfigFlags & { only?: string; practice?: boolean };
  venue: Venue;
  /** The names of all that this `cpr up` starts. */
  services: readonly string[];
  isPractice: boolean;
  /** The service's own locked folder, for its logs and files. */
  folder: string;
  children: Children;
  signal: AbortSignal;
  say(line: string): void;
}

/** What all services of one `cpr up` have in common. */
export type Shared = Omit<Stage, 'folder'>;

export interface Service {
  /** Resolves once the service answers, with the children whose end is a failure. */
  start(stage: Stage): Promise<Child[]>;
  /** Ends what is not a child of this process. It runs before the start too, in case the last run was killed. */
  sweep?(folder: string): Promise<void>;
}

export function serviceFolder(config: Config, name: string): string {
  return join(config.paths.stateDir, 'up', name);
}
