import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { callOrchestrator } from '@agent-cpr/client';
import { ownProgram } from '@agent-cpr/proc';
import { expect, test } from 'vitest';
import { bridgeMesh } from '../support/bridge.ts';
import { writeConfig } from '../support/daemon.ts';
import { startNats } from '../support/nats.ts';
import { account, guardOf } from '../support/processes.ts';
import { eventually, write } from '../support/scratch.ts';

/** Each message is a script, run in the config's folder. */
async function shellBridge(settings = {}) {
  const mesh = await bridgeMesh();
  const user = account();
  const start = () => mesh.startBridge('clomp', { backend: { command: 'sh' }, ...settings }, { user });
  const file = (name: string) => join(user.env.CPR_HOME, name);
  const textOf = (name: string) => readFileSync(file(name), 'utf8');
  /** Starts a turn that lasts until the file `NAME.go` exists. */
  const begin = async (name: string) => {
    const script = `echo $$ >>${name}; until [ -e ${name}.go ]; do sleep 0.05; done; echo done`;
    const { task } = await mesh.send('clomp', script, { id: name });
    const pid = await eventually(() => Number(/\d+/.exec(textOf(name))![0]));
    return { task, pid, resend: () => mesh.send('clomp', script, { id: name }) };
  };
  return { mesh, user, start, file, textOf, begin, bridge: await start() };
}

test('the command of a killed bridge ends with it', async () => {
  const { user, begin, bridge } = await shellBridge();
  const { pid } = await begin('turn');
  expect(user.processes()).toContain(pid);
  await bridge.kill();
  await eventually(() => expect(user.processes()).not.toContain(pid));
});

test('a turn that outlives its bridge and its guard is swept, fails as unknown and is not run again; the next message waits', async () => {
  const { mesh, user, start, textOf, begin, bridge } = await shellBridge();
  const second = await user.start(ownProgram('bridge')).ended;
  expect(second.stderr).toContain('A bridge is already running');
  const { task, pid, resend } = await begin('turn');
  process.kill(guardOf(bridge.pid), 'SIGKILL');
  await bridge.kill();
  const next = await mesh.send('clomp', 'echo next');
  expect(user.processes()).toContain(pid);
  await start();
  expect(user.processes()).not.toContain(pid);
  expect(await mesh.atRest(task)).toMatchObject({ state: 'failed', reason: expect.stringMatching(/outcome.*unknown/) });
  expect(await resend()).toMatchObject({ task, state: 'failed' });
  expect((await mesh.atRest(next.task)).answer).toBe('next');
  expect(textOf('turn')).toBe(`${pid}\n`);
});

test('an answer that came while the server was away outlives the bridge too', async () => {
  const { mesh, start, file, textOf, begin, bridge } = await shellBridge();
  const { task, pid } = await begin('turn');
  await mesh.store.servers[0].stop();
  write(file('turn.go'), '');
  await eventually(() => expect(textOf('state/bridge/journal.jsonl')).toContain('"answer":"done"'));
  await bridge.kill();
  await mesh.store.restart();
  await eventually(() => callOrchestrator(mesh.connection, 'operator', 'peers', {}, 500));
  await start();
  await eventually(async () => expect(await mesh.atRest(task)).toMatchObject({ state: 'completed', answer: 'done' }));
  expect(textOf('turn')).toBe(`${pid}\n`);
});

test('a claim that the journal proves to have started nothing is run after all, but not across a reboot', async () => {
  const { mesh, start, file, bridge } = await shellBridge();
  await bridge.kill();
  const thisBoot = readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim();
  for (const [boot, state] of [
    [thisBoot, 'completed'],
    ['another', 'failed'],
  ]) {
    const { task } = await mesh.send('clomp', 'true');
    await mesh.call('claim-task', { token: boot }, 'clomp');
    write(file('state/bridge/journal.jsonl'), JSON.stringify({ format: 1, kind: 'claim', token: boot, boot }));
    const next = await mesh.send('clomp', 'true');
    const again = await start();
    expect((await mesh.atRest(task)).state).toBe(state);
    await mesh.atRest(next.task);
    await again.kill();
  }
});

test('a cancel and either halt stop the turn, and messages wait for the resume', async () => {
  const { mesh, user, file, begin } = await shellBridge();
  const canceled = await begin('canceled');
  await mesh.call('cancel-task', { task: canceled.task });
  await eventually(() => expect(user.processes()).not.toContain(canceled.pid));

  for (const [who, flags] of [
    [mesh.user, []],
    [user, ['--local']],
  ] as const) {
    const name = `halted${flags.length}`;
    const { task, pid } = await begin(name);
    const next = await mesh.send('clomp', `touch ${name}.next`);
    const { stdout } = await who.cpr('halt', ...flags);
    if (flags.length > 0) expect(stdout).toContain('Its bridge runs nothing.');
    expect(await mesh.atRest(task)).toMatchObject({ state: 'canceled', reason: expect.stringContaining('halted') });
    expect(user.processes()).not.toContain(pid);
    expect((await mesh.call('get-task', { task: next.task })).state).toBe('submitted');
    expect(existsSync(file(`${name}.next`))).toBe(false);
    await who.cpr('resume', ...flags);
    expect((await mesh.atRest(next.task)).state).toBe('completed');
  }
});

test('messages wait while the backend is not ready, and a turn has a time limit', async () => {
  const { mesh, file } = await shellBridge({ backend: { command: 'sh', workdir: 'later' }, turn_timeout: '200ms' });
  await eventually(async () => expect((await mesh.peer('clomp'))?.problem).toContain('bridge.backend.workdir'));
  const { task, state } = await mesh.send('clomp', 'sleep 600', { wait_ms: 300 });
  expect(state).toBe('submitted');
  write(file('later/any'), '');
  expect(await mesh.atRest(task)).toMatchObject({ state: 'failed', reason: 'The turn did not end within 200ms.' });
});

test('it refuses a server on which a stranger may send, unless told otherwise', async () => {
  const [user, { url }] = [account(), await startNats()];
  writeConfig(user, { name: 'clomp', nats: { servers: [url] }, bridge: { backend: { command: 'cat' } } });
  expect(await user.cpr('serve', 'bridge')).toMatchObject({ status: 2, stderr: expect.stringContaining('--insecure') });
  await user.start([...ownProgram('cpr'), 'serve', 'bridge', '--insecure']).printed('No orchestrator is connected');
});
