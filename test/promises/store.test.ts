import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { loadConfig } from '@agent-cpr/config';
import { readJobFile } from '@agent-cpr/jobs';
import { findSystemProgram } from '@agent-cpr/proc';
import { VERSION } from '@agent-cpr/protocol';
import { describe, expect, test } from 'vitest';
import { filesUnder, sessionRows } from '../../scripts/promises/store/layout.ts';
import { eventually, write } from '../support/scratch.ts';
import { oldMesh, VERSIONS } from './old-mesh.ts';

const TIMEOUT_MS = 240_000;
const usualServer = findSystemProgram('nats-server')!;

type OldMesh = Awaited<ReturnType<typeof oldMesh>>;

test('this version has a store', () => {
  expect(VERSIONS, 'Record it with: npm run promises:store').toContain(VERSION);
});

async function finishesWhatWasLeft({ rune, host, tasks, folder }: OldMesh) {
  await eventually(async () => {
    expect(await rune.json('cron', 'runs', 'slow')).toMatchObject([
      { outcome: 'lost', reason: expect.stringContaining('The worker ended while this ran') },
    ]);
    expect(await rune.json('task', tasks.interrupted)).toMatchObject({
      state: 'failed',
      reason: expect.stringContaining('The bridge died during the turn'),
    });
    for (const sender of ['agents/rune', 'orchestrator']) {
      const outbox = readFileSync(join(folder, 'test-only-hosts/rune/cpr/state', sender, 'outbox.json'), 'utf8');
      expect(rune.read('pager/ids')).toContain(JSON.parse(outbox).notices[0].id);
    }
  });
  await host('clomp').up('bridge');
  expect(await rune.json('task', tasks.waiting, '--wait')).toMatchObject({ state: 'completed' });
}

async function goesOn({ rune }: OldMesh) {
  expect(await rune.succeed('cron', 'run', 'report', '--wait')).toContain('Grüße, world');
  expect(await rune.json('cron', 'runs', 'report')).toHaveLength(3);
  await rune.succeed('cron', 'run', 'hardening', '--wait');
  expect((await rune.json('team', 'history')).sessions).toMatchObject([{ project: 'beta' }, { project: 'alpha' }]);

  const a2a = async (line: string) => rune.json('a2a', ...line.split(' '), '--project', 'demo');
  expect(await a2a('recv --as bob')).toMatchObject([{ id: 2, body: 'Still-unread' }]);
  expect(await a2a('task-create Third')).toMatchObject({ id: 3 });

  const { findings } = await rune.json('ops', 'findings', '--all');
  await rune.succeed('ops', 'run', 'digest');
  expect((await rune.json('ops', 'findings', '--all')).findings).toEqual(findings);
}

async function undoesRepairs({ rune, session }: OldMesh) {
  expect(sessionRows(rune.home, session.id)).toEqual([]);
  const good = rune.read('.hermes/config.yaml');
  write(join(rune.home, '.hermes/config.yaml'), 'model: [');
  await rune.succeed('rollback-config', 'rune', '--confirm');
  expect(rune.read('.hermes/config.yaml')).toBe(good);
  await rune.succeed('restore-session', 'rune', session.id);
  expect(sessionRows(rune.home, session.id)).toEqual(session.rows);
}

async function keepsItsKeys({ rune, host, root }: OldMesh) {
  const laptop = host('laptop');
  await laptop.succeed('join', join(root, 'laptop.invitation'));
  await laptop.succeed('cron', 'pause', 'report');
  const gone = host('gone');
  await gone.cpr('join', join(root, 'revoked.invitation'));
  expect((await gone.cpr('ping', 'rune')).stderr).toMatch(/refused|revoked/);
  await rune.succeed('invite', 'newcomer');
}

describe.for(VERSIONS)('the store of %s', (version) => {
  test.for(['the usual', 'the newest'])(
    'opens whole on %s nats-server, and goes on working',
    { timeout: TIMEOUT_MS },
    async (which, context) => {
      const server = which === 'the usual' ? usualServer : process.env.NEWEST_NATS_SERVER;
      if (!server) return context.skip('NEWEST_NATS_SERVER is not set');
      const mesh = await oldMesh(version, server);
      await mesh.fillStreams();
      mkdirSync(join(mesh.rune.home, 'pager'));
      await mesh.rune.up('nats,cpr,orchestrator,worker,bridge');
      for (const reading of mesh.readings) await mesh.expectReading(reading);
      expect(JSON.stringify(await mesh.rune.json('status', 'rune'))).not.toContain('state_problem');
      for (const step of [finishesWhatWasLeft, goesOn, undoesRepairs, keepsItsKeys]) await step(mesh);

      const logs = filesUnder(mesh.rune.home).filter((path) => /^cpr\/state\/up\/.*\.log$/.test(path));
      expect(logs.length).toBeGreaterThanOrEqual(5);
      expect(logs.map(mesh.rune.read).join('\n')).not.toMatch(/damaged|newer agent-cpr/);
    },
  );

  test('has a backup that restores whole', { timeout: TIMEOUT_MS }, async () => {
    const mesh = await oldMesh(version, usualServer);
    mesh.loseState();
    await mesh.rune.up('nats,orchestrator,worker');
    await mesh.rune.succeed('restore', join(mesh.folder, 'mesh.backup'));
    for (const reading of mesh.readings.filter(({ isInBackup }) => isInBackup)) await mesh.expectReading(reading);
    expect(await mesh.rune.succeed('cron', 'run', 'report', '--wait')).toContain('Grüße, world');
  });

  test('has typed files that mean what they meant', async () => {
    const { rune, readings } = await oldMesh(version, usualServer);
    expect(await loadConfig({}, rune.env)).toMatchObject({
      name: 'rune',
      gateway: { kind: 'hermes', home: join(rune.home, '.hermes'), stableForMs: 100, healthTimeoutMs: 20_000 },
      watch: { everyMs: 500, heal: false, restarts: 7, perMs: 3_600_000 },
      targets: { pager: { kind: 'command' }, hook: { kind: 'webhook', secret: 'FAKESECRET-test-only' } },
      alerts: ['pager'],
      allow: { unproven: ['ping', 'status'], clomp: expect.arrayContaining(['restart-gateway']) },
      worker: { concurrency: 3 },
      budget: { usd_per_day: 20 },
      messages: { expire_after: 2 * 86_400_000 },
    });
    const exported = readings.find(({ args }) => args.join(' ') === 'cron export')!.json;
    expect(exported).toMatchObject({ jobs: readJobFile('jobs.yaml', rune.read('jobs.yaml')).jobs });
  });
});

test(
  'a stored value that is no longer read is noticed, though every service starts',
  { timeout: TIMEOUT_MS },
  async () => {
    const mesh = await oldMesh(VERSIONS[0], usualServer);
    await mesh.fillStreams((dump) => dump.replaceAll('timezone', 'time_zone'));
    await mesh.rune.up('nats,orchestrator');
    await expect(mesh.expectReading(mesh.readings[0])).rejects.toThrow('cpr cron export, on the store of');
  },
);
