import type { HostFacts } from './schema.ts';

export interface KnownHost {
  host: string;
  facts: HostFacts;
  /** When they were collected, and no later than they arrived: a clock that is ahead keeps nothing fresh. */
  atMs: number;
  origin: 'mesh' | 'folder';
}

/** As in `Collected.failures`. The scope is a host. */
export interface FactsFailure {
  scope: string;
  message: string;
}

export interface LoadedFacts {
  /** By name. Stale ones too. */
  hosts: KnownHost[];
  /** Hosts whose facts cannot be read, or are expected and missing. */
  failures: FactsFailure[];
  /** Why the orchestrator was not heard, when only the folder was read. */
  unasked?: string;
}
