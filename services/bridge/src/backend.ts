import type { Task, TurnResult } from '@agent-cpr/calls';
import type { Config } from '@agent-cpr/config';
import type { BridgeSettings } from '@agent-cpr/peers';
import type { Logger } from '@agent-cpr/runtime';

/** One message for the agent to answer. It has been screened. */
export interface Turn {
  task: Task;
  /** Unique to this turn. Processes that carry it as CPR_MARK are ended after a crash of the bridge. */
  token: string;
  /** The sender's text as it was sent. */
  text: string;
  /** That text framed for a model: who sent it, that it is untrusted, and the warning. */
  prompt: string;
  /** Tells the agent not to disclose private context. */
  warning: string;
  /** What screening noticed. */
  flags: string[];
  /** Aborts on cancel, halt, timeout and shutdown. `run` must then stop the turn and return. */
  signal: AbortSignal;
}

/**
 * How a turn ended, before the guards have seen it. `reason` goes to the sender, so it must not quote the agent.
 * `not_started` has the message tried again later: say it only when the agent has certainly not seen it.
 */
export type Outcome = Omit<TurnResult, 'task' | 'token' | 'flags'>;

/** A turn that has ended. `result` is what the sender gets; `outcome` is what the agent said. */
export interface Exchange {
  turn: Turn;
  outcome: Outcome;
  result: TurnResult;
}

/** What answers messages. The loop runs one turn at a time. */
export interface Backend {
  name: string;
  /** Why no turn can start, and what to do about it; undefined when one can. Asked before each claim and each beat. */
  problem(): Promise<string | undefined>;
  /** What is amiss without stopping turns. */
  warning?(): string | undefined;
  /** A throw fails the task, with the cause in the log alone. */
  run(turn: Turn): Promise<Outcome>;
  /** Shows an exchange to the owner. The next turn does not wait for it, and a throw is only logged. */
  show?(exchange: Exchange): Promise<void>;
}

export interface BackendContext {
  config: Config;
  settings: BridgeSettings;
  log: Logger;
}
