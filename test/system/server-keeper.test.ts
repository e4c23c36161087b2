import { execFileSync } from 'node:child_process';
import { appendFileSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ownProgram } from '@agent-cpr/proc';
import { expect, onTestFinished, test, type TestContext } from 'vitest';
import { account } from '../support/processes.ts';
import { needProgram } from '../support/programs.ts';
import { receiver } from '../support/receivers.ts';
import { eventually, freePort } from '../support/scratch.ts';

const PATIENT_MS = 120_000;
const BIG_JOB = ['--schedule', 'every 300d', '--script', `: ${'x'.repeat(50_000)}`];

/** A mesh from `cpr init`, with its store on a small disk, and an orchestrator whose short lease makes it look often. */
async function keptServer(context: TestContext, settings = '') {
  if (process.getuid?.() !== 0 && !process.env.CI) context.skip('mounting a small disk needs root');
  const program = needProgram(context, 'nats-server');
  const [user, phone] = [account(), await receiver()];
  const folder = user.env.CPR_HOME!;
  const store = join(folder, 'state/nats');
  mkdirSync(store, { recursive: true });
  execFileSync('mount', ['-t', 'tmpfs', '-o', 'size=16m', 'tmpfs', store]);
  onTestFinished(() => void execFileSync('umount', ['--lazy', store]));
  await user.cpr('init', '--name', 'rune', '--port', String(await freePort()));
  appendFileSync(
    join(folder, 'config.yaml'),
    `orchestrator: { lease: 1s, ${settings} }\ntargets: { phone: { webhook: "${phone.origin}" } }\nalerts: [phone]\n`,
  );
  const startServer = () => user.start([program, '-c', join(folder, 'nats-server.conf')]);
  const server = startServer();
  await user.start(ownProgram('orchestrator')).printed('Leading');
  const news = () => phone.bodies().map(({ title }) => title.replace(/^The NATS server on \S+ /, ''));
  const told = (...titles: string[]) => eventually(() => expect(news()).toEqual(titles), PATIENT_MS);
  return { user, server, startServer, told, filler: join(store, 'filler') };
}

test('a server that has met a full disk is restarted once there is room, and has its jobs', async (context) => {
  const { user, server, startServer, told, filler } = await keptServer(context, 'restart_server: true');
  await user.cpr('cron', 'add', 'kept', '--schedule', 'every 300d', '--script', 'true');

  expect(() => writeFileSync(filler, Buffer.alloc(17 * 1024 * 1024))).toThrow('ENOSPC');
  await told('has a full disk');
  expect((await user.cpr('cron', 'status')).stdout).toMatch(/has a full disk.*make room for/s);
  // A write that fails turns the store off, or deadlocks the server. The cause is named either way.
  expect((await user.cpr('--timeout', '3s', 'cron', 'add', 'big', ...BIG_JOB)).status).not.toBe(0);
  const { stdout, stderr } = await user.cpr('--timeout', '6s', 'cron', 'status');
  expect(stdout + stderr).toMatch(/has a full disk.*make room for/is);
  expect((await user.cpr('doctor')).stdout).toMatch(/store_disk_full|has a full disk/);
  expect(server.child.exitCode ?? server.child.signalCode).toBeNull();

  rmSync(filler);
  await server.ended;
  startServer();
  await told('has a full disk', 'is being restarted', 'works again');
  await eventually(async () => expect((await user.cpr('cron', 'pause', 'kept')).status).toBe(0));
});

test('a deaf server that nothing would start again is reported, and left running', async (context) => {
  const { server, told } = await keptServer(context);
  server.child.kill('SIGSTOP');
  await told('needs a restart');
  server.child.kill('SIGCONT');
  await told('needs a restart', 'works again');
});
