import type { ServiceLine } from '@agent-cpr/client';
import type { BridgeSettings } from '@agent-cpr/peers';
import type { LocalHalt, Service } from '@agent-cpr/runtime';
import type { Audit } from './audit.ts';
import type { Backend } from './backend.ts';
import type { Guards } from './guards.ts';
import type { Journal } from './journal.ts';
import type { TurnsTaken } from './turns-taken.ts';

/** What the parts of a bridge share. */
export interface Bridge {
  service: Service;
  settings: BridgeSettings;
  line: ServiceLine;
  backend: Backend;
  guards: Guards;
  journal: Journal;
  turnsTaken: TurnsTaken;
  audit: Audit;
  localHalt: LocalHalt;
}

/** Why a turn is stopped, and how its task then ends. */
export interface Stop {
  state: 'canceled' | 'failed';
  reason: string;
}

/** A claim, from before it is made until its result is stored. */
export class Claim {
  readonly token: string;
  readonly #controller = new AbortController();
  /** Set once the orchestrator has handed out a task. */
  task: string | undefined;
  stopped: Stop | undefined;

  constructor(token: string) {
    this.token = token;
  }

  get signal(): AbortSignal {
    return this.#controller.signal;
  }

  /** The first reason stands. */
  stop(state: Stop['state'], reason: string): void {
    this.stopped ??= { state, reason };
    this.#controller.abort(reason);
  }
}
