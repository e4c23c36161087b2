import { readdirSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import type { Parcel } from '@agent-cpr/calls';
import { expect, test } from 'vitest';
import { saveLocally } from '../../services/worker/src/delivery/local.ts';
import { scratch } from '../support/scratch.ts';

test('past the limit of jobs, the output of the one that wrote longest ago is removed', async () => {
  const state = scratch();
  const save = (job: string, run: string) => saveLocally(state, { job, run, text: 'Done.' } as Parcel, 3);
  for (const [index, job] of ['daily', 'gone', 'other'].entries()) {
    await save(job, 'first');
    utimesSync(join(state, 'output', job), 1000 + index, 1000 + index);
  }
  await save('daily', 'second');
  await save('new', 'first');
  expect(readdirSync(join(state, 'output'))).toEqual(['daily', 'new', 'other']);
  expect(readdirSync(join(state, 'output/daily'))).toEqual(['first.txt', 'second.txt']);
});
