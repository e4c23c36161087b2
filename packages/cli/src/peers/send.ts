import type { Task } from '@agent-cpr/client';
import { isUrl, type RemoteTask } from '@agent-cpr/peers';
import { MeshError } from '@agent-cpr/protocol';
import type { Command } from 'commander';
import { untilCtrlC } from '../stopping.ts';
import { guarded } from './guard.ts';
import { messageOfCommand, type Message } from './message.ts';
import { openSession, type Session } from './session.ts';
import { note, showTask } from './show.ts';
import { whyItWaits } from './waiting.ts';

type Manner = 'ask' | 'tell';

const LOOK_MS = 3000;

export const ask = (command: Command): Promise<void> => send(command, 'ask');
export const tell = (command: Command): Promise<void> => send(command, 'tell');

async function send(command: Command, manner: Manner): Promise<void> {
  const message = await messageOfCommand(command);
  const session = await openSession(command);
  if (await isRemote(session, message.to)) showTask(session, await sendRemotely(session, message, manner));
  else
    await (manner === 'ask' ? askOnMesh : tellOnMesh)(session, {
      ...message,
      text: await guarded(session, message.text),
    });
}

async function tellOnMesh(session: Session, { to, text, options }: Message): Promise<void> {
  const task = await session.mesh.tell(to, text, { ...options, timeoutMs: session.timeoutMs });
  refuseReusedId(task, text, options.id);
  showTask(session, task, await whyItWaits(session, task));
}

async function askOnMesh(session: Session, { to, text, options }: Message): Promise<void> {
  const { mesh, waitMs, timeoutMs } = session;
  let said: Promise<string | undefined> | undefined;
  const onTask = (task: Task): void => {
    said ??= whyItWaits(session, task).then((why) => {
      if (why) note(`${why} Its task is ${task.task}.`);
      return why;
    });
  };
  const task = await mesh.ask(to, text, { ...options, timeoutMs, waitMs, onTask, signal: untilCtrlC() });
  refuseReusedId(task, text, options.id);
  const why = task.state === 'submitted' ? await said : undefined;
  showTask(session, task, session.globals.json ? why : undefined);
}

/** A resend gives the first task, whose answer would pass for that of the new text. */
function refuseReusedId({ task, messages }: Task, text: string, id: string | undefined): void {
  if (messages.some((message) => message.id === id && message.text.trim() !== text.trim()))
    throw new MeshError('failed', `That id was used for another text, in task ${task}. Nothing was sent.`, {
      nextStep: 'Choose another --id, or leave it out.',
    });
}

/** A name that is both goes over the mesh, where a message outlives a crash, once its bridge has been seen there. */
async function isRemote({ mesh, remote }: Session, to: string): Promise<boolean> {
  if (isUrl(to)) return true;
  if (!(await remote.has(to))) return false;
  const members = await mesh.list({ timeoutMs: LOOK_MS }).catch(() => []);
  return !members.some(({ name, state }) => name === to && state !== 'unseen');
}

/** The client for remote peers applies the guards itself. */
function sendRemotely(
  { remote, waitMs }: Session,
  { to, text, options }: Message,
  manner: Manner,
): Promise<RemoteTask> {
  if (options.id !== undefined || options.expiresInMs !== undefined)
    throw new MeshError(
      'usage',
      `--id and --expires are for peers on the mesh, and ${to} is remote. Nothing was sent.`,
    );
  const isAsk = manner === 'ask';
  return remote.call(to, text, {
    intent: options.intent === 'unknown' ? undefined : (options.intent ?? (isAsk ? 'consultation' : 'notification')),
    expected_action: options.expectedAction ?? (isAsk ? 'reply' : 'acknowledge'),
    reply_to_task_id: options.replyTo,
    context: options.context,
    task: options.task,
    waitMs: isAsk ? waitMs : 0,
    signal: untilCtrlC(),
  });
}
