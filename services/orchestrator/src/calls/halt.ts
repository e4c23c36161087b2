import { randomUUID } from 'node:crypto';
import { jobSubjects, LOCAL_HALT_ID, type Halt } from '@agent-cpr/calls';
import { pollUntil } from '@agent-cpr/proc';
import type { Core } from '../core.ts';
import { ONLY } from '../store/mirror.ts';
import { StoreUnavailable } from '../store/streams.ts';
import type { Handlers } from './handler.ts';

const CONFIRM_WAIT_MS = 10_000;
const CONFIRM_ASK_EVERY_MS = 200;

export const haltHandlers: Handlers<'halt' | 'unhalt'> = {
  async halt(core, { reason }, { sender }) {
    const { workers } = core;
    const halt = core.mirror.get('halt')?.halt ?? {
      id: randomUUID(),
      by: sender,
      at: new Date().toISOString(),
      reason,
    };
    await setHalt(core, halt);
    const hasConfirmed = (name: string): boolean =>
      [halt.id, LOCAL_HALT_ID].includes(workers.beatOf(name)?.halt ?? '') && workers.beatOf(name)?.running === 0;
    let inTurn: string[] = [];
    await pollUntil(
      async () => {
        inTurn = await core.post.agentsInTurn(core.lease.isHeld).catch(() => inTurn);
        for (const name of inTurn) core.hints.publish(jobSubjects.mail(name), { stop: true });
        const awaited = workers.all().filter(({ name, beat }) => beat && !hasConfirmed(name));
        for (const { name } of awaited) core.hints.publish(jobSubjects.stop(name));
        return awaited.length + inTurn.length === 0;
      },
      CONFIRM_WAIT_MS,
      CONFIRM_ASK_EVERY_MS,
    );
    const names = [...new Set([...workers.all().map(({ name }) => name), ...inTurn])];
    const isStill = (name: string): boolean => hasConfirmed(name) && !inTurn.includes(name);
    return { halt, confirmed: names.filter(isStill), unconfirmed: names.filter((name) => !isStill(name)) };
  },

  async unhalt(core) {
    const wasHalted = Boolean(core.mirror.get('halt')?.halt);
    await setHalt(core, null);
    return { was_halted: wasHalted };
  },
};

async function setHalt({ mirror, workers, hints }: Core, halt: Halt | null): Promise<void> {
  if (!(await mirror.put('halt', ONLY, { halt })))
    throw new StoreUnavailable('someone else halted or resumed at the same moment');
  for (const { name } of workers.all()) hints.publish(jobSubjects.stop(name));
}
