import type { EXPECTED_ACTIONS, INTENTS, TaskState } from '@agent-cpr/calls';

const TASK_ID = /^remote-[0-9a-f]{20}$/;

/** Whether a task id is that of a call to a remote peer, rather than the mesh's. */
export const isRemoteTask = (id: string): boolean => TASK_ID.test(id);

/** A peer is named by a name or a URL, and no name looks like this. */
export const isUrl = (peer: string): boolean => peer.includes('://');

export type Dialect = 'legacy' | '0.3' | '1.0';

export interface RemotePeer {
  name: string;
  url: string;
  description: string;
  has_auth: boolean;
  /** When it last answered a request about a task. */
  last_contact: string | null;
  /** Calls to it that still wait for an answer. */
  pending: number;
}

/** A peer's card, screened. */
export interface RemoteCard {
  agent_name: string;
  description: string;
  url: string;
  version: string;
  skills: { name: string; description: string }[];
  capabilities: Record<string, boolean>;
  dialect: Dialect;
  /** What screening noticed. */
  flags: string[];
}

export interface RemoteTask {
  /** Ours. Any process with the same state folder can fetch it. */
  task: string;
  /** The peer's name, or its URL if it has none. */
  peer: string;
  url: string;
  context: string;
  state: TaskState;
  answer: string | null;
  /** Why it failed, or why its state could not be learnt just now. */
  reason: string | null;
  /** What the guards noticed, on the way out or in. */
  flags: string[];
}

export interface WaitOptions {
  /** How long to wait for the task to come to rest. With 0, the default, it is asked about once. */
  waitMs?: number;
  /** Ends the wait, not the task. */
  signal?: AbortSignal;
}

export interface RemoteCallOptions extends WaitOptions {
  intent?: (typeof INTENTS)[number];
  expected_action?: (typeof EXPECTED_ACTIONS)[number];
  reply_to_task_id?: string;
  /** An earlier task with this peer. If it waits for input it goes on; otherwise a new task joins its thread. */
  task?: string;
  /** A thread's name. */
  context?: string;
}

/** `peer` is a name, in any letter case, or a URL. Failures are MeshErrors. */
export interface RemotePeers {
  /** `problems` names entries that were passed over. */
  list(): Promise<{ peers: RemotePeer[]; problems: string[] }>;
  /** Whether this is a URL, or the name of a remote peer. */
  has(peer: string): Promise<boolean>;
  discover(peer: string, options?: { signal?: AbortSignal }): Promise<RemoteCard>;
  /** A wait that runs out is no error: the task comes back as `submitted` or `working`. */
  call(peer: string, text: string, options?: RemoteCallOptions): Promise<RemoteTask>;
  task(id: string, options?: WaitOptions): Promise<RemoteTask>;
  cancel(id: string): Promise<RemoteTask>;
}
