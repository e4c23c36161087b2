import { join } from 'node:path';
import type { Config } from '@agent-cpr/config';
import type { Service } from '@agent-cpr/runtime';
import type { Buses } from './bus/buses.ts';
import type { Homes } from './homes.ts';
import type { Journal } from './journal.ts';
import type { LocalHalt } from './local-halt.ts';
import type { Mesh } from './mesh.ts';

/** What the parts of a worker share. */
export interface Worker {
  service: Service;
  mesh: Mesh;
  journal: Journal;
  homes: Homes;
  localHalt: LocalHalt;
  buses: Buses;
}

export function workerFolder({ paths }: Config): string {
  return join(paths.stateDir, 'worker');
}
