import { join } from 'node:path';
import type { ServiceLine } from '@agent-cpr/client';
import type { Config } from '@agent-cpr/config';
import type { Guard } from '@agent-cpr/proc';
import type { LocalHalt, Service } from '@agent-cpr/runtime';
import type { Buses } from './bus/buses.ts';
import type { Homes } from './homes.ts';
import type { Journal } from './journal.ts';

/** What the parts of a worker share. */
export interface Worker {
  service: Service;
  mesh: ServiceLine;
  journal: Journal;
  homes: Homes;
  localHalt: LocalHalt;
  buses: Buses;
  /** Tells this process from earlier and later ones with the same state folder. */
  life: string;
  guard: Guard;
}

export function workerFolder({ paths }: Config): string {
  return join(paths.stateDir, 'worker');
}
