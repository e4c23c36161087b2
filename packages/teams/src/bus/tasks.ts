import { MeshError } from '@agent-cpr/protocol';
import { actAs, mayDoAnything } from './logins.ts';
import type { BusTask, TaskState } from './rows.ts';
import { pageOf, PRIORITY_SPAN, type Context, type Placed } from './store.ts';
import type { BusParams, BusResult } from './wire.ts';

/** How long a task's holder must be silent before the task can be released by force, and before a claim takes it. */
const FORCE_AFTER_S = 5 * 60;
const LAPSE_AFTER_S = 60 * 60;

const NEXT_STATES: Record<TaskState, TaskState[]> = {
  planned: ['in_progress'],
  in_progress: ['blocked', 'done', 'review_pending'],
  review_pending: ['approved', 'blocked', 'in_progress'],
  approved: ['done', 'in_progress'],
  blocked: ['in_progress'],
  done: [],
};

const COLUMNS = `id, title, description, assigned_to, status, priority, dependencies, result, claimed_at, completed_at,
  created_at, updated_at`;
const RELEASE = "UPDATE tasks SET status = 'planned', assigned_to = NULL, claimed_at = NULL, updated_at = ?";

type TaskRow = Omit<BusTask, 'dependencies'> & { dependencies: string | null };

function refusal(message: string): MeshError {
  return new MeshError('failed', message);
}

function taskOf({ store }: Context, id: number): TaskRow {
  const [task] = store.all<TaskRow>(`SELECT ${COLUMNS} FROM tasks WHERE id = ?`, id);
  if (!task) throw new MeshError('not_found', `task #${id} not found`);
  return task;
}

function openTaskOf(context: Context, id: number): TaskRow {
  const task = taskOf(context, id);
  if (task.status === 'done') throw refusal(`task #${id} is already done`);
  return task;
}

function checkAssignee({ id, assigned_to }: TaskRow, agent: string): void {
  if (assigned_to !== null && assigned_to !== agent)
    throw refusal(`task #${id} is assigned to '${assigned_to}', not '${agent}'`);
}

function silenceOf({ store, now }: Context, task: TaskRow): number {
  return now - Math.max(task.updated_at, store.number('SELECT last_seen FROM agents WHERE id = ?', task.assigned_to));
}

function move({ store, now }: Context, { id, status: from, dependencies }: TaskRow, to: TaskState): void {
  if (!NEXT_STATES[from].includes(to))
    throw refusal(`invalid transition from '${from}' to '${to}' — allowed: ${NEXT_STATES[from].join(', ') || 'none'}`);
  const awaited = store.all<{ id: number }>(
    "SELECT id FROM tasks WHERE id IN (SELECT value FROM json_each(?)) AND status != 'done' ORDER BY id",
    dependencies,
  );
  if (awaited.length > 0)
    throw refusal(`task #${id} depends on ${awaited.map((task) => `#${task.id}`).join(', ')} — finish that first`);
  store.run(
    'UPDATE tasks SET status = ?, updated_at = ?, completed_at = ? WHERE id = ?',
    ...[to, now, to === 'done' ? now : null, id],
  );
}

export function createTask(context: Context, params: BusParams<'task-create'>): BusResult<'task-create'> {
  const { store, now } = context;
  const { title, description, assigned_to, priority = 3 } = params;
  const dependencies = [...new Set(params.depends_on)];
  for (const id of dependencies) taskOf(context, id);
  store.checkRoom('tasks');
  const { lastInsertRowid } = store.run(
    `INSERT INTO tasks (title, description, assigned_to, status, priority, dependencies, created_at, updated_at)
      VALUES (?, ?, ?, 'planned', ?, ?, ?, ?)`,
    ...[title, description, assigned_to, priority, dependencies.length > 0 ? JSON.stringify(dependencies) : null],
    ...[now, now],
  );
  return { id: Number(lastInsertRowid), title, status: 'planned' };
}

export function listTasks(context: Context, params: BusParams<'task-list'>): BusResult<'task-list'> {
  const { status = null, assigned_to = null, cursor } = params;
  const places = context.store.all<Placed<{ id: number }>>(
    `SELECT priority * ${PRIORITY_SPAN} - id AS place, id FROM tasks WHERE place > @after
      AND (@status IS NULL OR status = @status) AND (@assigned_to IS NULL OR assigned_to = @assigned_to) ORDER BY place`,
    { after: cursor?.after ?? 0, status, assigned_to },
  );
  function* rows(): Generator<Placed<BusTask>> {
    for (const { id, place } of places) {
      const task = taskOf(context, id);
      yield { ...task, dependencies: JSON.parse(task.dependencies ?? 'null') as number[] | null, place };
    }
  }
  return pageOf<BusTask>(rows(), cursor);
}

export function claimTask(context: Context, { id, as }: BusParams<'task-claim'>): BusResult<'task-claim'> {
  actAs(context, as);
  const task = openTaskOf(context, id);
  const isAnothers = task.assigned_to !== null && task.assigned_to !== as;
  const hasLapsed = isAnothers && task.status === 'in_progress' && silenceOf(context, task) >= LAPSE_AFTER_S;
  if (isAnothers && !hasLapsed) throw refusal(`task #${id} already assigned to '${task.assigned_to ?? ''}'`);
  const isUpForGrabs = hasLapsed || (task.assigned_to === null && task.status === 'in_progress');
  move(context, isUpForGrabs ? { ...task, status: 'planned' } : task, 'in_progress');
  context.store.run('UPDATE tasks SET assigned_to = ?, claimed_at = ? WHERE id = ?', as, context.now, id);
  return { id, agent: as };
}

export function releaseTask(context: Context, { id, as, force }: BusParams<'task-release'>): BusResult<'task-release'> {
  actAs(context, as);
  const task = openTaskOf(context, id);
  const isAnothers = task.assigned_to !== null && task.assigned_to !== as;
  if (!force) checkAssignee(task, as);
  else if (isAnothers && !mayDoAnything(context.login) && silenceOf(context, task) < FORCE_AFTER_S)
    throw refusal(`task #${id} is held by '${task.assigned_to ?? ''}', seen in the last 5 minutes — ask them`);
  context.store.run(`${RELEASE} WHERE id = ?`, context.now, id);
  return { id, agent: as };
}

export function releaseAllOf({ store, now }: Context, agent: string): void {
  store.run(`${RELEASE} WHERE assigned_to = ? AND status IN ('planned', 'in_progress')`, now, agent);
}

export function setTaskStatus(context: Context, params: BusParams<'task-status'>): BusResult<'task-status'> {
  const [{ id, as }, to] = [params, params.status as TaskState];
  if (as !== undefined) actAs(context, as);
  const task = taskOf(context, id);
  if (as !== undefined) checkAssignee(task, as);
  move(context, task, to);
  return { id, from: task.status, to };
}

export function completeTask(context: Context, params: BusParams<'task-complete'>): BusResult<'task-complete'> {
  const { id, as, result } = params;
  actAs(context, as);
  const task = openTaskOf(context, id);
  checkAssignee(task, as);
  move(context, task, 'done');
  context.store.run('UPDATE tasks SET result = ? WHERE id = ?', result, id);
  return { id, agent: as };
}
