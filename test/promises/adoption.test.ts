import { join } from 'node:path';
import { expect, test } from 'vitest';
import { meshMover } from '../../packages/setup/src/adopt/mesh.ts';
import { MOVERS } from '../../packages/setup/src/adopt/movers.ts';
import { fromNow, hermesCron, hermesJob, jobsText, MINUTE_MS } from '../setup/adopt/support.ts';
import { jobMesh } from '../support/jobs.ts';
import { account } from '../support/processes.ts';
import { scratch, write } from '../support/scratch.ts';

// The details are as 0.1.0 writes them to adoption.json. Never edit one: users undo a move after an upgrade, too.

const TWIN = {
  id: hermesJob('one').id,
  name: 'one',
  isAdded: true,
  schedule: 'every 60m',
  timezone: 'Europe/Berlin',
  before: { enabled: true, state: 'scheduled', paused_at: null, paused_reason: null },
};
const change = (added: object) => ({ file: '/home/rune/file', copy: null, digest: 'ab12', added });
const DETAILS = {
  services: { name: 'rune', port: 4222, changesServer: false, wasRunning: true },
  jobs: { home: '/home/rune/.hermes', twins: [TWIN], earlier: [{ id: 'abc', name: 'two' }] },
  rotation: {
    home: '/home/rune/.hermes',
    team: 'hardening',
    isAdded: true,
    twins: [{ ...TWIN, earlierSlot: '2026-01-01T00:00:00.000Z' }],
  },
  plugin: {
    home: '/home/rune/.hermes',
    takes_over: true,
    conversations: ['/home/rune/.hermes/a2a_conversations'],
    changes: [
      change({ format: 'dotenv', line_digests: ['cd34'] }),
      change({ format: 'hermes', additions: [{ addition: { keys: ['plugins', 'disabled'], item: 'a2a' }, depth: 1 }] }),
      change({ format: 'cpr', additions: [{ addition: { keys: ['bridge'], value: { name: 'rune' } }, depth: 0 }] }),
    ],
    gateway: 'current',
  },
};

test.for(Object.entries(DETAILS))('what 0.1.0 wrote down of a move of %s is read whole', ([kind, detail]) => {
  const mover = [meshMover, ...MOVERS].find((one) => one.kind === kind);
  expect(mover?.detail.parse(detail)).toMatchObject(detail);
});

test('a move that 0.1.0 wrote down can be undone', async () => {
  const user = account({ XDG_RUNTIME_DIR: scratch() });
  const job = hermesJob('one', { next_run_at: fromNow(20 * MINUTE_MS) });
  const paused_reason = 'Moved to agent-cpr as one. To bring it back: cpr adopt --undo';
  const paused = { ...job, enabled: false, state: 'paused', paused_at: fromNow(0), paused_reason };
  const { home, text } = hermesCron(join(user.home, '.hermes'), [paused]);
  const mesh = await jobMesh({ user });
  await mesh.apply({ one: { schedule: 'every 60m', script: 'true' } });
  const moves = [{ kind: 'jobs', subject: home, state: 'moved', actions: [], detail: { ...DETAILS.jobs, home } }];
  write(join(user.env.CPR_HOME, 'state/adoption.json'), JSON.stringify({ format: 1, moves }));

  expect((await user.cpr('adopt', '--undo')).stdout).toMatch(/Everything is back/);
  expect([text(), (await mesh.call('list', {})).jobs]).toEqual([jobsText([job]), []]);
});
