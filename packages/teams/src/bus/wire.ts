// What `a2a` and a worker say to each other. `a2a` loads limits.ts, rows.ts and addresses.ts at each start, so they
// import no library.
//
// Routes. With A2A_DOOR set, a request is one line of JSON on that socket, and its reply is one line back; a
// connection carries one request at a time. Otherwise it is a NATS request to teamSubjects.bus(projectKey(project),
// sender). When that has no responders, the same request goes to teamSubjects.open(worker or 'all', sender): that
// worker makes the project for `init` and `register`, answers `project` and `clear`, and else says `not_found`.
// A reply may carry a NATS reply subject, by which the worker learns that a reader has gone. It needs no answer.
//
// Repeats. After no responders, a timeout, a lost connection or the error `busy`, the caller may send the same
// request again, with the same `id`. A change is made once for each id, and a repeat gets the first result.
//
// Waiting. `recv` and `wait` are held for `wait_ms`, at most `holdMs`, and answered as soon as there is something
// to say. For a longer wait, ask again. Allow `holdMs` and a margin for any `recv`: when all that matches is lent
// to another reader, it is held until that reader confirms or is gone.
//
// Reading. `recv` lends messages to its `reader` for `leaseMs`, or until its door connection closes. The reader
// prints them, then sends `confirm`, which marks them read. While printing is slow it sends `renew`; if printing
// fails, `give-back`. A reader that dies has marked nothing.
import type { ErrorBody } from '@agent-cpr/protocol';
import type { BusAgent, BusMessage, BusStats, BusTask, TaskState } from './rows.ts';

/** Part of a list. While there is a `next`, ask again with the same params and `cursor: next`. */
export interface Page<Item> {
  items: Item[];
  next?: Cursor;
}
export interface Cursor {
  after: number;
  taken: number;
}

interface Op<Params, Result> {
  params: Params;
  result: Result;
}
type Listing<Params, Item> = Op<Params & { cursor?: Cursor }, Page<Item>>;
type Nothing = Record<string, never>;

export interface RecvParams {
  as: string;
  /** Random, and the same in all requests of one command. */
  reader: string;
  wait_ms?: number;
  /** 0, the default, is all. */
  limit?: number;
  since?: number;
  all?: boolean;
  include_self?: boolean;
  /** Nothing is lent, and nothing is to be confirmed. */
  peek?: boolean;
  priority_min?: number;
}

interface SendParams {
  from: string;
  /** `all`, `*` and `broadcast`, in any case, mean everyone. */
  to: string;
  body: string;
  thread?: string;
  ttl?: number;
  priority?: number;
  require_ack?: boolean;
}

/** The worker trims ids, checks ranges and fills in defaults. */
export interface BusOps {
  /** `db` is WORKER:PATH. */
  init: Op<Nothing, { project: string; db: string }>;
  project: Op<Nothing, { project: string; db: string | null; exists: boolean }>;
  /** Without `yes`, a project that exists is refused. `cleared` is false when there was none. */
  clear: Op<{ yes?: boolean }, { project: string; cleared: boolean }>;
  register: Op<
    { id: string; role?: string; prompt?: string; cli?: string; pid?: number; upsert?: boolean },
    { id: string; project: string }
  >;
  unregister: Op<{ id: string }, { removed: number }>;
  list: Listing<object, BusAgent>;
  status: Op<{ as: string; status: string }, { agent: string; status: string; last_seen: number }>;
  heartbeat: Op<{ as: string; status?: string }, { agent: string; status: string; last_seen: number }>;
  /** `now` is the worker's clock. */
  'heartbeat-check': Op<{ grace?: number }, { now: number; stale: Pick<BusAgent, 'id' | 'status' | 'last_seen'>[] }>;
  send: Op<SendParams, Pick<BusMessage, 'id' | 'sender' | 'recipient' | 'priority'>>;
  recv: Listing<RecvParams, BusMessage>;
  confirm: Op<{ as: string; reader: string; ids: number[] }, Nothing>;
  renew: Op<{ reader: string }, Nothing>;
  'give-back': Op<{ reader: string }, Nothing>;
  /** Marks nothing. The wait has succeeded when `unread` is at least `count`. */
  wait: Op<{ as: string; count?: number; since?: number; wait_ms?: number }, { unread: number }>;
  peek: Listing<{ limit?: number }, BusMessage>;
  thread: Listing<{ thread: string }, BusMessage>;
  search: Listing<{ query: string; limit?: number; fts?: boolean }, BusMessage>;
  stats: Op<Nothing, BusStats>;
  ack: Op<{ as: string; id: number }, { id: number }>;
  'pending-acks': Listing<{ as: string }, BusMessage>;
  'task-create': Op<
    { title: string; description?: string; assigned_to?: string; priority?: number; depends_on?: number[] },
    Pick<BusTask, 'id' | 'title' | 'status'>
  >;
  'task-list': Listing<{ status?: string; assigned_to?: string }, BusTask>;
  'task-claim': Op<{ id: number; as: string }, { id: number; agent: string }>;
  /** Back to `planned`, with no assignee. With `force`, also a task that another agent holds. */
  'task-release': Op<{ id: number; as: string; force?: boolean }, { id: number; agent: string }>;
  'task-status': Op<{ id: number; status: string; as?: string }, { id: number; from: TaskState; to: TaskState }>;
  'task-complete': Op<{ id: number; as: string; result?: string }, { id: number; agent: string }>;
}
export type BusOp = keyof BusOps;
export type BusParams<Name extends BusOp> = BusOps[Name]['params'];
export type BusResult<Name extends BusOp> = BusOps[Name]['result'];

export interface BusRequest<Name extends BusOp = BusOp> {
  op: Name;
  params: BusParams<Name>;
  /** Random, up to 64 characters, and kept when the request is repeated. */
  id: string;
  /** Needed over NATS. At a door it may be left out, and any other project than the door's is refused. */
  project?: string;
  /** At a door only. */
  token?: string;
}

/** An error's message is complete as it stands after `a2a: `. */
export type BusReply<Name extends BusOp = BusOp> =
  { ok: true; result: BusResult<Name> } | { ok: false; error: ErrorBody };
