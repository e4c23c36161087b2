import { sleep } from '@agent-cpr/proc';
import { messageOf } from '@agent-cpr/protocol';

/** One kind of load. */
export interface Chore {
  name: string;
  everyMs: number;
  act: (turn: number) => Promise<unknown>;
}

export interface Tally {
  name: string;
  planned: number;
  done: number;
  failed: number;
  firstError?: string;
}

/** Does a chore at its rate, one turn at a time. Late turns are made up for, until the time is over. */
export async function drive({ name, everyMs, act }: Chore, forMs: number): Promise<Tally> {
  const tally: Tally = { name, planned: Math.ceil(forMs / everyMs), done: 0, failed: 0 };
  const startMs = performance.now();
  for (let turn = 0; turn < tally.planned && performance.now() < startMs + forMs; turn++) {
    await sleep(Math.max(0, startMs + turn * everyMs - performance.now()));
    try {
      await act(turn);
      tally.done += 1;
    } catch (error) {
      tally.failed += 1;
      tally.firstError ??= messageOf(error);
    }
  }
  return tally;
}
