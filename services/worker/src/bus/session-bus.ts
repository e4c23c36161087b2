import type { BusMessage, BusParams } from '@agent-cpr/teams';

export interface BusActivity {
  /** Sent through the door, and so by members. */
  messages: number;
  /** ISO time. */
  lastMessageAt: string | undefined;
  /** By agent id: active, idle, done, blocked, working or error. */
  statuses: Record<string, string>;
}

/** A session's bus, as its supervisor uses it. */
export interface SessionBus {
  readonly name: string;
  /** Creates or updates an agent. An update keeps the fields not given, and sets its status to active. */
  register(agent: Omit<BusParams<'register'>, 'upsert'>): void;
  /** Sends as the agent `supervisor`, to an agent or to `all`. Returns the message's number. */
  post(to: string, body: string, priority?: number): number;
  /** Returns the variables for members: A2A_DOOR and A2A_PROJECT. */
  openDoor(): Promise<Record<string, string>>;
  activity(): BusActivity;
  /** What members have sent after message number `afterId`, oldest first, and at most 200. */
  messagesAfter(afterId: number): BusMessage[];
  /** How many messages an agent has not read. */
  unread(agent: string): number;
  /** Calls back after each change. Returns a function that stops it. */
  onChange(listener: () => void): () => void;
  /** Closes the door. The bus stays as history, and this object can still read it. */
  close(): Promise<void>;
}
