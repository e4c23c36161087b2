import { isRemoteTask } from '@agent-cpr/peers';
import { MeshError } from '@agent-cpr/protocol';
import type { Command } from 'commander';
import { untilCtrlC } from '../stopping.ts';
import { openSession } from './session.ts';
import { showCanceled, showTask } from './show.ts';
import { whyItWaits } from './waiting.ts';

export async function task(command: Command): Promise<void> {
  const [id = ''] = command.args;
  const { wait, cancel } = command.opts<{ wait?: boolean; cancel?: boolean }>();
  if (wait && cancel) throw new MeshError('usage', 'Give --wait or --cancel, not both.');
  const session = await openSession(command);
  const { mesh, remote, timeoutMs } = session;
  const waiting = wait ? { waitMs: session.waitMs, signal: untilCtrlC() } : {};
  if (cancel) showCanceled(session, await (isRemoteTask(id) ? remote.cancel(id) : mesh.cancel(id, { timeoutMs })));
  else if (isRemoteTask(id)) showTask(session, await remote.task(id, waiting));
  else {
    const found = await mesh.task(id, { ...waiting, timeoutMs });
    showTask(session, found, await whyItWaits(session, found));
  }
}
