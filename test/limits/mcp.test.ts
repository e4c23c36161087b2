import fc from 'fast-check';
import { expect, test } from 'vitest';
import { bot } from '../mcp/bot.ts';
import { runs } from '../support/generated.ts';
import { jobMesh } from '../support/jobs.ts';
import { expectAnswer } from './asking.ts';
import { near } from './shapes.ts';

test('every MCP tool answers generated arguments with a result or a clear refusal', async () => {
  // Without a worker, no job that is made here can run. Without peers, every route but NATS is skipped.
  const { user, store, apply } = await jobMesh({ worker: false, config: { allow: { rune: 'all', operator: 'all' } } });
  await apply({ plain: { schedule: 'every 1d', script: 'true', host: 'rune' } });
  const { tools, call } = await bot(user, store.urls[0], '--timeout', '300ms');
  const known = { job: ['plain'], agent: ['clomp'], schedule: ['every 1h'] };
  for (const { name, inputSchema } of tools)
    for (const args of fc.sample(near(inputSchema, known), runs(name === 'fleet' ? 1 : 4))) {
      const quick = Object.fromEntries(Object.entries(args).filter(([key]) => !/^wait|url/.test(key)));
      const { error } = await call(name, quick);
      if (error) expectAnswer({ error: { ...error, code: 'failed' } }, `${name} ${JSON.stringify(quick)}`);
    }
  const { error } = await call('status', { agent: 'clomp', ['k'.repeat(100_000)]: 1 });
  expect(error.message.length).toBeLessThan(1000);
});
