import { setTimeout as sleep } from 'node:timers/promises';
import type { RunView } from '@agent-cpr/calls';
import type { Caller } from '../caller.ts';
import { isOutage } from '../orchestrator-call.ts';
import type { RunOutput, WaitOptions } from './types.ts';
import { unseenPart } from './unseen.ts';

const PAUSE_MS = { first: 20, longest: 250 };
const DELIVERY_WAIT_MS = 5000;
/** Long enough for a failover, or a restart of the server. The run goes on meanwhile. */
const OUTAGE_MAX_MS = 60_000;

const isOpen = ({ outcome }: RunView): boolean => outcome === 'pending' || outcome === 'running';
const awaitsDelivery = ({ delivery }: RunView): boolean =>
  delivery.some(({ status, reason }) => status === 'pending' && reason === undefined);

export async function waitForRun(
  caller: Caller,
  job: string,
  id: string,
  options: WaitOptions = {},
): Promise<RunOutput> {
  const { onOutput, onRun, signal } = options;
  const read = (): Promise<RunOutput> => caller.call('output', { job, run: id }, options);
  let live = { attempt: 0, offset: 0, text: '' };
  let latest = await read();
  let endedAtMs: number | undefined;
  for (let pauseMs = PAUSE_MS.first; !signal?.aborted; pauseMs = Math.min(pauseMs * 1.5, PAUSE_MS.longest)) {
    const { run, output } = latest;
    onRun?.(run);
    if (run.attempts !== live.attempt) live = { attempt: run.attempts, offset: 0, text: '' };
    if (!isOpen(run)) {
      const rest = endedAtMs === undefined ? unseenPart(live.text, output ?? '') : '';
      if (rest) onOutput?.(rest);
      endedAtMs ??= performance.now();
      if (!awaitsDelivery(run) || performance.now() - endedAtMs > DELIVERY_WAIT_MS) break;
    } else if (onOutput && run.outcome === 'running' && run.worker) {
      // What the worker cannot give now comes from the store at the end.
      const tail = await caller.tail(run.worker, id, live.offset).catch(() => undefined);
      if (tail?.text) {
        live = { ...live, offset: tail.offset, text: live.text + tail.text };
        onOutput(tail.text);
      }
    }
    await sleep(pauseMs);
    latest = (await throughOutage(read, options)) ?? latest;
  }
  return latest;
}

async function throughOutage<T>(read: () => Promise<T>, { timeoutMs, signal }: WaitOptions): Promise<T | undefined> {
  const giveUpAtMs = performance.now() + (timeoutMs ?? OUTAGE_MAX_MS);
  while (!signal?.aborted) {
    try {
      return await read();
    } catch (error) {
      if (!isOutage(error) || performance.now() > giveUpAtMs) throw error;
    }
    await sleep(PAUSE_MS.longest);
  }
  return undefined;
}
