import { listAgents, register, setStatus, staleAgents, unregister } from './agents.ts';
import { markRead } from './inbox.ts';
import { ack, messagesWhere, peek, pendingAcks, send } from './messages.ts';
import { statsOf } from './stats.ts';
import type { Context } from './store.ts';
import { claimTask, completeTask, createTask, listTasks, releaseTask, setTaskStatus } from './tasks.ts';
import type { BusOp, BusParams, BusResult } from './wire.ts';

/** The operations on a project as a whole, which are its keeper's to answer. */
export type ProjectOp = 'init' | 'project' | 'clear';
/** The operations that need only the file, and end at once. */
export type ImmediateOp = Exclude<BusOp, ProjectOp | 'recv' | 'wait' | 'search' | 'renew' | 'give-back'>;

type Operations = {
  [Name in ImmediateOp]: {
    changes: boolean;
    run: (context: Context, params: BusParams<Name>, project: string) => BusResult<Name>;
  };
};

export const OPERATIONS: Operations = {
  register: {
    changes: true,
    run(context, params, project) {
      register(context, params);
      return { id: params.id, project };
    },
  },
  unregister: { changes: true, run: unregister },
  list: { changes: false, run: listAgents },
  status: { changes: true, run: setStatus },
  heartbeat: { changes: true, run: setStatus },
  'heartbeat-check': { changes: false, run: staleAgents },
  send: { changes: true, run: send },
  confirm: {
    changes: true,
    run(context, params) {
      markRead(context, params);
      return {};
    },
  },
  peek: { changes: false, run: peek },
  thread: {
    changes: false,
    run: (context, { thread, cursor }) => messagesWhere(context, ['thread_id = ?', thread], cursor),
  },
  stats: { changes: false, run: (context, _, project) => statsOf(context, project) },
  ack: { changes: true, run: ack },
  'pending-acks': { changes: false, run: pendingAcks },
  'task-create': { changes: true, run: createTask },
  'task-list': { changes: false, run: listTasks },
  'task-claim': { changes: true, run: claimTask },
  'task-release': { changes: true, run: releaseTask },
  'task-status': { changes: true, run: setTaskStatus },
  'task-complete': { changes: true, run: completeTask },
};
