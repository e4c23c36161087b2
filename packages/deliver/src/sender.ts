import type { Config } from '@agent-cpr/config';
import type { Notice } from './notice.ts';

/** Who sends to a `peer` target. */
export type MeshLogin = Pick<Config, 'name' | 'nats'>;

export interface Failure {
  /** Whether trying again cannot help. */
  isPermanent: boolean;
  reason: string;
  /** How long the receiver asked to be left alone. */
  retryAfterMs?: number;
}

/** Sends one message. It resolves to nothing only when the receiver has accepted it. */
export type Part = (signal?: AbortSignal) => Promise<Failure | undefined>;

export interface Plan {
  /** The same notice always gives the same parts, so that a retry can skip those already accepted. */
  parts: Part[];
  /** The least time between two messages to this target. */
  gapMs: number;
}

/** All that a kind of target has to provide. */
export type Sender<Target> = (target: Target, notice: Notice, login?: MeshLogin) => Plan;
