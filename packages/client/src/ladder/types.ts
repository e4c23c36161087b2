import type { ErrorBody, ErrorCode, GatewayFinding, GatewayState, SessionSummary } from '@agent-cpr/protocol';
import type { Via } from '../routes.ts';

export const VERDICTS = ['healthy', 'recovered', 'left_alone', 'needs_confirm', 'needs_person', 'unreachable'] as const;
export type Verdict = (typeof VERDICTS)[number];

/** One rung, as it is reported. */
export interface RecoveryStep {
  step: 'ping' | 'status' | 'wait' | 'logs' | 'sessions' | 'restart-gateway' | 'kill-session';
  via: Via;
  /** `started` announces a repair or a wait. A repair's end is another step. */
  outcome: 'started' | 'ok' | 'failed' | 'no_reply';
  summary: string;
  evidence: string[];
  /** The request id of a repair. */
  id?: string;
  code?: ErrorCode;
}

export interface Recovery {
  /** True for `healthy` and `recovered`. */
  ok: boolean;
  agent: string;
  verdict: Verdict;
  /** From a status taken after the last change. Null when there is none. */
  state: GatewayState | null;
  /** The route that answered last. */
  via: Via | null;
  message: string;
  next_step?: string;
  steps: RecoveryStep[];
}

export interface RecoverOptions {
  /** Without it nothing is changed. */
  confirm?: boolean;
  /** A session to remove. */
  session?: string;
  /** Use only this route. */
  via?: Via;
  /** How long to wait for each reply, and for a repair that is under way. */
  timeoutMs?: number;
  onStep?: (step: RecoveryStep) => void;
  /** Stops before the next step. A repair that was sent still finishes. */
  signal?: AbortSignal;
}

/** What the ladder needs of a status. `state` is null when an older daemon's reply does not say. */
export interface Sighting {
  state: GatewayState | null;
  findings: GatewayFinding[];
  heldUntil: string | null;
  isForeign: boolean;
  /** A gateway of kind service has no sessions. */
  isService?: boolean;
}

export type Failure = ErrorBody<ErrorCode>;

/** `lost` got no reply, and may have been carried out. */
export type Attempt = { outcome: 'ok' | 'lost' } | { outcome: 'failed'; error: Failure };

/** Everything that the next move depends on. */
export interface Knowledge {
  agent: string;
  confirm: boolean;
  namedSession?: string;
  waitMaxMs: number;
  waitedMs: number;
  /** Those not yet given up. The first is in use. */
  routes: Via[];
  givenUp: { via: Via; error: Failure; wasRepair: boolean }[];
  isReached: boolean;
  /** Forgotten after each repair, wait and change of route. */
  seen?: Sighting | { refusal: Failure };
  restart?: Attempt;
  kill?: Attempt & { session: string };
  log?: string[];
  sessions?: SessionSummary[];
}

export interface Ending {
  do: 'end';
  verdict: Verdict;
  message: string;
  nextStep?: string;
}

export type Repair =
  { do: 'restart-gateway'; why: string } | { do: 'kill-session'; session: string; why: string; evidence: string[] };
export type Request = { do: 'ping' | 'status' | 'logs' | 'sessions' } | Repair;
export type Move = Request | { do: 'wait'; why: string } | Ending;
