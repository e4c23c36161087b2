import { loadConfig } from '@agent-cpr/config';
import { pino } from 'pino';
import { expect, test, vi } from 'vitest';
import { openCore } from '../../services/orchestrator/src/core.ts';
import { addRun, endRun } from '../../services/orchestrator/src/rules/runs.ts';
import type { Draft } from '../../services/orchestrator/src/rules/state.ts';
import { tellOnce } from '../../services/orchestrator/src/rules/streak.ts';
import { StoreUnavailable } from '../../services/orchestrator/src/store/streams.ts';
import { LOGIN, startStore } from '../support/jobs.ts';
import { account } from '../support/processes.ts';

test.each([true, false])('a write that times out raises its alert once (it was made: %s)', async (wasMade) => {
  const { servers } = await startStore();
  const config = await loadConfig({}, account().env);
  const raise = vi.fn();
  const host = { config: () => config, log: pino({ level: 'silent' }), raise } as never;
  const { streams, mirror, ledger } = await openCore(await servers[0].client(LOGIN), host);
  await streams.ensure(1);
  await mirror.verify();
  const put = streams.put.bind(streams);
  vi.spyOn(streams, 'put').mockImplementationOnce(async (...write) => {
    if (wasMade) await put(...write);
    throw new StoreUnavailable('timeout');
  });
  const fail = (draft: Draft) => {
    const run = addRun(draft, 0);
    endRun(draft, run, 'failed', 'It broke.');
    tellOnce(draft, run, 'Job a failed', 'It broke.');
  };

  await expect(ledger.update('a', fail)).rejects.toThrow('timeout');
  expect(raise).not.toHaveBeenCalled();
  for (let again = 0; again < 2; again++) await ledger.update('a', fail);
  expect(raise).toHaveBeenCalledExactlyOnceWith(expect.objectContaining({ title: 'Job a failed' }));
});
