import type { CallInput, CallResult, MeshPeer, Task } from '@agent-cpr/calls';

export interface PeerCallOptions {
  /** How long to keep trying while the server or the orchestrator is away: 30 seconds by default. */
  timeoutMs?: number;
}

export interface TaskWaitOptions extends PeerCallOptions {
  /** How long to wait for the task to end, or to need input. After that it is returned as it is. */
  waitMs?: number;
  /** Called when the task is first seen, and whenever it is seen to have changed. */
  onTask?(task: Task): void;
  /** Ends the wait as if its time were up. The task goes on. */
  signal?: AbortSignal;
}

type Draft = CallInput<'send-task'>;

export interface MessageOptions extends PeerCallOptions {
  /** A resend with the same id gives the same task, and no second turn. Random by default. */
  id?: string;
  /** `consultation` for `ask`, and `notification` for `tell`, by default. */
  intent?: Draft['intent'];
  /** `reply` for `ask`, and `acknowledge` for `tell`, by default. */
  expectedAction?: Draft['expected_action'];
  /** The task that this message is a reply to. */
  replyTo?: string;
  /** The thread. A new one by default. */
  context?: string;
  /** Goes on with this task, which must be waiting for input. */
  task?: string;
  /** How long the message waits for its receiver: the orchestrator's `messages.expire_after` by default. */
  expiresInMs?: number;
  /** Content other than plain text. */
  parts?: Draft['parts'];
}

export type AskOptions = MessageOptions & TaskWaitOptions;
export type TaskFilter = Omit<CallInput<'list-tasks'>, 'caller'>;
export type TaskPage = CallResult<'list-tasks'>;
export type Conversation = CallResult<'list-conversations'>['conversations'][number];

/** Text is sent and returned as it is: screening and redaction belong to bridges, `cpr` and `cpr mcp`. */
export interface Peers {
  /** Stores a message and waits for the answer, 120 seconds by default. A task that is still open then is returned. */
  ask(agent: string, text: string, options?: AskOptions): Promise<Task>;
  /** Returns once the message is stored. */
  tell(agent: string, text: string, options?: MessageOptions): Promise<Task>;
  /** Waits only with `waitMs`. */
  task(id: string, options?: TaskWaitOptions): Promise<Task>;
  /** A task that has ended is returned as it is. */
  cancel(id: string, options?: PeerCallOptions): Promise<Task>;
  /** The agents that can be sent messages. */
  list(options?: PeerCallOptions): Promise<MeshPeer[]>;
  /** One page, the latest changed first. */
  tasks(filter?: TaskFilter, options?: PeerCallOptions): Promise<TaskPage>;
  conversations(options?: PeerCallOptions): Promise<Conversation[]>;
  /** Keeps up to 100 exchanges that took place off the mesh. */
  record(tasks: CallInput<'record-tasks'>['tasks'], options?: PeerCallOptions): Promise<CallResult<'record-tasks'>>;
}
