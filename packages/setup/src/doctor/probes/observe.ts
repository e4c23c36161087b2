import { MeshError, timerDelay } from '@agent-cpr/protocol';
import type { Seen } from '../facts.ts';

/** Never throws, and never takes longer than the deadline. */
export async function observe<Value>(deadlineMs: number, probe: () => Promise<Value>): Promise<Seen<Value>> {
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise<Seen<Value>>((resolve) => {
    timer = setTimeout(resolve, timerDelay(deadlineMs), { failure: 'timeout' });
  });
  const seen = probe().then(
    (value): Seen<Value> => ({ value }),
    (error: unknown): Seen<Value> => ({ failure: error instanceof MeshError ? error.code : 'failed' }),
  );
  return Promise.race([seen, late]).finally(() => clearTimeout(timer));
}
