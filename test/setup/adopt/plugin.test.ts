import { once } from 'node:events';
import { appendFileSync, chmodSync, existsSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { createServer, type Server } from 'node:http';
import { join } from 'node:path';
import type { Client } from '@agent-cpr/client';
import { loadConfig } from '@agent-cpr/config';
import { apiServerOf, parseHermesYaml, readHermesConfig } from '@agent-cpr/hermes';
import { withTickerHeld } from '@agent-cpr/jobs';
import { loadBridgeSettings, type TaskRecord } from '@agent-cpr/peers';
import { expect, onTestFinished, test, vi } from 'vitest';
import { stringify } from 'yaml';
import type { Site } from '../../../packages/setup/src/adopt/mover.ts';
import { pluginMover } from '../../../packages/setup/src/adopt/plugin.ts';
import { control } from '../../../packages/setup/src/install/manager.ts';
import { hermesHome } from '../../support/hermes.ts';
import { eventually, freePort, write } from '../../support/scratch.ts';
import { exchange, installPlugin, TOKEN } from './plugin-home.ts';
import { fromNow, hermesJob, jobsText, MINUTE_MS } from './support.ts';

// The files and the port are real. test/system/adopt-plugin.test.ts has real processes and a real manager too.
vi.mock('../../../packages/setup/src/install/manager.ts', async (original) => ({
  ...(await original()),
  control: vi.fn(),
  isOwnUnit: async () => true,
  reachManager: async () => ({ unitFolder: '' }),
}));

class Killed extends Error {}

/** Holds the port while `isWanted` was true at its latest start, unless another had it by then. */
function service(port: number, card: object, isWanted: () => Promise<boolean>) {
  let server: Server | undefined;
  const stop = () => void server?.close().closeAllConnections();
  onTestFinished(stop);
  const start = async () => {
    if (!(await isWanted())) return;
    server = createServer((_, response) => response.end(JSON.stringify(card))).listen(port, '127.0.0.1');
    await once(server, 'listening').catch(() => undefined);
  };
  return { start, stop, holdsPort: () => server?.listening === true };
}

async function account({ running = true, hasUnits = true, chat = '424242' } = {}) {
  const hermes = await hermesHome();
  const { home, user } = hermes;
  const [port, apiPort] = [await freePort(), await freePort()];
  for (const [name, value] of Object.entries(user.env)) vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
  hermes.setConfig('platforms.api_server', undefined);
  appendFileSync(join(home, '.env'), `API_SERVER_PORT=${apiPort}\n`);
  installPlugin(home, port, chat);
  write(hermes.bin, '#!/bin/sh\n');
  write(user.configFile, `name: rune # mine\ngateway: { bin: ${hermes.bin} }\nbridge:\n`);
  const files = [hermes.configFile, join(home, '.env'), user.configFile];
  const tree = () => parseHermesYaml(hermes.read('config.yaml').replace('\ufeff', '')).value as Record<string, never>;
  const settings = async () => loadBridgeSettings(await loadConfig());

  const plugin = service(port, { protocol: 'a2a' }, async () => !/"disabled":[^\]]*a2a/.test(JSON.stringify(tree())));
  const bridge = service(port, { supportedInterfaces: [] }, async () => (await settings()).port === port);
  const state = { running, restarts: 0, stepsLeft: Infinity, record: '' };
  const step = () => {
    if (state.stepsLeft-- <= 0) throw new Killed();
  };
  const restartBridge = () => (bridge.stop(), bridge.start());
  vi.mocked(control).mockImplementation(async () => (step(), await restartBridge(), ''));
  const stored = new Map<unknown, TaskRecord>();
  const client = {
    ping: async () => ({}),
    status: async () => ({ gateway: { pid: state.running ? 1 : null, uptime_s: 7200 }, last_repair: null }),
    async restartGateway() {
      plugin.stop();
      state.running = false;
      step();
      await plugin.start();
      Object.assign(state, { running: true, restarts: state.restarts + 1 });
      return { warnings: [] };
    },
    peers: {
      list: async () => [{ name: 'rune', state: 'up' }],
      record: async (records: TaskRecord[]) => (step(), records.forEach((one) => stored.set(one.id, one)), {}),
    },
  } as unknown as Client;
  await bridge.start();
  if (running) await plugin.start();

  const site = async (more: Partial<Site> = {}): Promise<Site> => ({
    ...{ flags: {}, config: await loadConfig(), homes: [home], obstacle: undefined, hasUnits, client },
    ...{ timeoutMs: undefined, say: () => {}, ...more },
  });
  const remember = async (detail: unknown) => {
    step();
    state.record = JSON.stringify(detail);
    expect(state.record).not.toMatch(/FAKESECRET/);
    step();
  };
  const recorded = () => pluginMover.detail.parse(JSON.parse(state.record));
  const find = async (more?: Partial<Site>) => pluginMover.find(await site(more), []);
  const plan = async () => {
    const [found] = await find();
    expect(found.obstacle).toBeUndefined();
    state.record = JSON.stringify(found.detail);
    return found;
  };
  const run = async (verb: 'move' | 'undo', more?: Partial<Site>) =>
    (await pluginMover[verb](recorded(), await site(more), remember)).join('\n');
  /** Returns false if it had fewer steps. */
  const isKilledIn = async (verb: 'move' | 'undo', steps: number) => {
    state.stepsLeft = steps;
    const ending = await run(verb).catch((error: unknown) => error);
    state.stepsLeft = Infinity;
    if (ending instanceof Error) expect(ending).toBeInstanceOf(Killed);
    return ending instanceof Killed;
  };
  return {
    ...{ ...hermes, port, apiPort, files, tree, settings, state, client, stored, site, recorded, find, plan, run },
    ...{ isKilledIn, restartBridge, dotenv: files[1] },
    move: async () => (await plan(), run('move')),
    holder: () => (plugin.holdsPort() ? 'plugin' : bridge.holdsPort() ? 'bridge' : 'nobody'),
    snapshot: () => files.map((file) => [readFileSync(file, 'latin1'), statSync(file).mode]),
  };
}

const change = (file: string, edit: (text: string) => string) => write(file, edit(readFileSync(file, 'utf8')));

test('the bridge gets the port, the token and the chat, and an undo leaves no trace', async () => {
  const box = await account({ chat: '515151' });
  const before = box.snapshot();
  const found = await box.plan();
  expect(found.actions.join('\n')).toMatch(/same token, in the session of telegram:515151[^]*Copy 1 exchange/);
  expect([box.snapshot(), box.holder()]).toEqual([before, 'plugin']);

  appendFileSync(join(box.home, 'a2a_conversations/clomp/2026-12-25.md'), exchange('12:00:00', 'And now?'));
  const notes = await box.run('move');
  expect(notes).toMatch(/The bridge answers on port[^]*Imported 2 exchanges/);
  expect([box.holder(), box.state.restarts]).toEqual(['bridge', 1]);
  expect(await box.settings()).toMatchObject({
    callers: { a2a: { token: TOKEN } },
    hermes: { chat: 'telegram:515151' },
  });
  expect(box.tree()).toMatchObject({
    plugins: { enabled: ['a2a'], disabled: ['a2a'] },
    mcp_servers: { clock: {}, 'agent-cpr': { command: process.execPath, timeout: 900 } },
  });
  const api = apiServerOf(await readHermesConfig(box.home), {});
  expect(api.origin).toBe(`http://127.0.0.1:${box.apiPort}`);
  const told = JSON.stringify([found, notes, box.state.record, [...box.stored.values()]]);
  for (const secret of ['FAKESECRET', api.headers.authorization.slice('Bearer '.length)])
    expect(told).not.toContain(secret);
  expect(await pluginMover.find(await box.site(), [box.recorded()])).toEqual([]);

  expect(await box.run('undo')).toMatch(/The plugin answers on port \d+ again[^]*as copies/);
  expect([box.snapshot(), box.holder()]).toEqual([before, 'plugin']);
  expect(readdirSync(join(box.user.env.CPR_HOME, 'state/before-plugin-move'))).toEqual([]);
});

const cronRun = (home: string, isOn: boolean) => {
  const times = { last_run_at: fromNow(isOn ? -61 * MINUTE_MS : 0), next_run_at: fromNow(59 * MINUTE_MS) };
  write(join(home, 'cron/jobs.json'), jobsText([hermesJob('slow', times)]));
};
const chatTurn = (home: string, isOn: boolean, pid = 1) =>
  write(join(home, 'gateway_state.json'), JSON.stringify({ pid, active_agents: isOn ? 1 : 0 }));

test.for([
  ['a run of slow', cronRun],
  ['1 chat turn', chatTurn],
] as const)('the restart waits for %s, on the way in and on the way back', async ([work, set]) => {
  const box = await account();
  const before = box.snapshot();
  await box.plan();
  set(box.home, true);
  await expect(box.run('move', { timeoutMs: 50 })).rejects.toMatchObject({
    message: expect.stringContaining(work),
    nextStep: expect.stringContaining('restart-gateway rune'),
  });
  expect([box.snapshot(), box.holder()]).toEqual([before, 'plugin']);

  for (const [restarts, verb] of (['move', 'undo'] as const).entries()) {
    set(box.home, true);
    const say = vi.fn();
    const running = box.run(verb, { say });
    await eventually(() => expect(say).toHaveBeenCalledWith(expect.stringContaining(`busy with ${work}`)));
    expect(box.state.restarts).toBe(restarts);
    set(box.home, false);
    await running;
    expect(box.state.restarts).toBe(restarts + 1);
  }
  expect([box.snapshot(), box.holder()]).toEqual([before, 'plugin']);
});

test("no run starts in the restart, an earlier gateway's turn does not hold it up, and a kill is told", async () => {
  const box = await account();
  cronRun(box.home, false);
  chatTurn(box.home, true, 2);
  const restart = box.client.restartGateway;
  const tick = () => withTickerHeld(box.home, { timeoutMs: 0, onWait() {} }, async () => 'ticked').catch(() => 'held');
  box.client.restartGateway = async () => ({ ...(await restart()), warnings: [`Killed, and ${await tick()}.`] });
  expect(await box.move()).toContain('Killed, and held.');
  expect(await box.run('undo')).toContain('Killed, and held.');
  expect(await tick()).toBe('ticked');
});

test('only lines are added to files with CRLF, a BOM, a repeated key and no last line break', async () => {
  const box = await account({ chat: '515151' });
  change(box.configFile, (text) => `display: { a: 1 }\n${text}display: { a: 2 }`);
  for (const file of box.files) {
    change(file, (text) => `\ufeff${text.trimEnd().replaceAll('\n', '\r\n')}`);
    chmodSync(file, 0o640);
  }
  const before = box.snapshot();
  await box.move();
  box.snapshot().forEach(([text, mode], index) => {
    const old = String(before[index][0]).split('\r\n');
    expect(String(text)).not.toMatch(/(?<!\r)\n/);
    expect(
      String(text)
        .split('\r\n')
        .filter((line) => old.includes(line)),
    ).toEqual(expect.arrayContaining(old));
    expect([text, mode]).toEqual([expect.stringMatching(/^\xef\xbb\xbf/), before[index][1]]);
  });
  await box.run('undo');
  expect(box.snapshot()).toEqual(before);
});

test("an undo keeps the user's later edits", async () => {
  const box = await account({ chat: '515151' });
  const before = box.snapshot();
  await box.move();
  for (const file of box.files) change(file, (text) => `# later\n${text}`);
  await box.run('undo');
  const [hermes, dotenv, own] = box.snapshot().map(([text]) => text);
  expect([hermes, dotenv]).toEqual([`# later\n${before[0][0]}`, `# later\n${before[1][0]}`]);
  expect(own).toMatch(/^# later\nname: rune # mine\n[^]*bridge:( \{\})?\n$/);
  expect(box.holder()).toBe('plugin');
});

test('an undo finds what it added in a config that Hermes has written anew, and leaves what was changed', async () => {
  const box = await account();
  await box.move();
  const tree: Record<string, Record<string, unknown>> = box.tree();
  tree.plugins.disabled = ['a2a', 'other'];
  tree.mcp_servers['agent-cpr'] = { command: 'cpr', args: ['mcp'] };
  write(box.configFile, stringify(tree, { indentSeq: false }));
  change(box.dotenv, (text) => text.replace(/API_SERVER_KEY=.*/, 'API_SERVER_KEY=FAKESECRET-mine'));
  expect(await box.run('undo')).toMatch(/^mcp_servers.agent-cpr stays in/);
  expect(box.tree()).toEqual({ ...tree, plugins: { enabled: ['a2a'], disabled: ['other'] } });
  expect(box.read('.env')).toMatch(new RegExp(`${TOKEN}\nAPI_SERVER_KEY=FAKESECRET-mine\n$`));
});

test.for([
  ['move', 'move'],
  ['move', 'undo'],
  ['undo', 'move'],
  ['undo', 'undo'],
] as const)('%s, killed at any step, can be followed by %s', async ([first, next]) => {
  const box = await account({ chat: '515151' });
  const before = box.snapshot();
  let steps = 0;
  for (let isKilled = true; isKilled; steps++) {
    await (first === 'undo' ? box.move() : box.plan());
    box.stored.clear();
    isKilled = await box.isKilledIn(first, steps);
    await box.run(next);
    if (next === 'move') {
      expect([box.holder(), box.state.running, box.stored.size], `step ${steps}`).toEqual(['bridge', true, 1]);
      expect(box.read('.env').match(/API_SERVER_KEY/g)).toHaveLength(1);
      await box.run('undo');
    }
    expect([box.snapshot(), box.holder()], `step ${steps}`).toEqual([before, 'plugin']);
  }
  expect(steps).toBeGreaterThan(10);
});

test('a gateway that does not run is not started, and the bridge leaves its port to the plugin', async () => {
  const box = await account({ running: false });
  expect(box.holder()).toBe('nobody');
  expect(await box.move()).toMatch('was not started');
  expect(box.holder()).toBe('bridge');
  expect(await box.run('undo')).toMatch('once it is started');
  expect([box.holder(), box.state.running]).toEqual(['nobody', false]);
});

test('without units, the notes say what to restart', async () => {
  const box = await account({ hasUnits: false });
  expect((await box.plan()).warnings.join()).toMatch('until you restart the bridge');
  expect(await box.run('move')).toMatch('Restart `cpr up`');
  await box.restartBridge();
  expect(box.holder()).toBe('bridge');
  expect(await box.run('undo')).toMatch('`cpr restart-gateway rune --confirm`');
  await box.restartBridge();
  expect(box.holder()).toBe('nobody');
});

test('without a daemon nothing moves, and only a forced undo ends', async () => {
  const box = await account();
  const before = box.snapshot();
  const silent = () => Promise.reject(new Error('No answer.'));
  vi.spyOn(box.client, 'ping').mockImplementationOnce(silent);
  await expect(box.move()).rejects.toThrow('No answer.');
  expect(box.snapshot()).toEqual(before);

  await box.run('move');
  Object.assign(box.client, { ping: silent, status: silent });
  await expect(box.run('undo')).rejects.toThrow('No answer.');
  const notes = await pluginMover.undo(box.recorded(), await box.site({ isForced: true }), async () => {});
  expect([notes[0], box.snapshot()]).toEqual([expect.stringMatching('restart it yourself'), before]);
});

test('a port that another process holds fails the move, which can then be finished', async () => {
  const box = await account({ running: false });
  const other = service(box.port, { protocol: 'a2a' }, async () => true);
  await other.start();
  await expect(box.move()).rejects.toThrow('A Hermes process that loaded the plugin still holds port');
  other.stop();
  await box.run('move');
  expect(box.holder()).toBe('bridge');
});

test('an API server and tools that are there already are left alone', async () => {
  const box = await account();
  appendFileSync(box.dotenv, 'API_SERVER_KEY=FAKESECRET-mine\n');
  box.setConfig('mcp_servers.mesh', { command: '/usr/bin/cpr', args: ['mcp'] });
  const [, ...others] = box.snapshot();
  await box.move();
  expect([box.snapshot().slice(1), Object.keys(box.tree().mcp_servers)]).toEqual([others, ['clock', 'mesh']]);
});

test('the API server gets another port when its own is taken', async () => {
  const box = await account();
  await service(box.apiPort, {}, async () => true).start();
  await box.move();
  expect(apiServerOf(await readHermesConfig(box.home), {}).origin).toMatch(/:18[67]\d\d$/);
});

test('a Hermes that is too old keeps its plugin', async () => {
  const box = await account();
  const before = box.snapshot();
  write(box.bin, `#!/bin/sh\necho "invalid choice: 'send'" >&2; exit 2\n`);
  await expect(box.move()).rejects.toThrow('too old');
  expect([box.snapshot(), box.holder()]).toEqual([before, 'plugin']);
});

test.for([
  ['.env', 'A2A_PORT=http\n', 'A2A_PORT must be'],
  ['.env', 'A2A_AUTH_TOKEN=\nA2A_HOST=0.0.0.0\n', 'no token'],
  ['.env', 'API_SERVER_ENABLED=true\n', 'has no key'],
  ['.env', 'API_SERVER_KEY=FAKESECRET\nAPI_SERVER_HOST=192.0.2.1\n', 'no loopback port'],
  ['config.yaml', 'key: [FAKESECRET\n', 'not valid YAML'],
  ['config.yaml', 'mine: &on { enabled: [a2a] }\nplugins: *on\n', 'uses a YAML alias'],
  ['config.yaml', 'plugins: { enabled: [a2a], disabled: other }\n', 'not written as a list'],
  ['../cpr/config.yaml', '  port: 1\n', 'an endpoint of its own'],
  ['../cpr/config.yaml', '  backend: { command: cat }\n', 'with a command'],
  ['../cpr/config.yaml', '  hermes: { chat: "telegram:7" }\n', 'has no session'],
])('%s ending in %j is an obstacle', async ([file, text, reason]) => {
  const box = await account();
  appendFileSync(join(box.home, file), text);
  const [found] = await box.find();
  expect(found).toMatchObject({ actions: [], obstacle: { reason: expect.stringContaining(reason) } });
  expect(JSON.stringify(found)).not.toMatch('FAKESECRET');
});

test("a token that only the gateway's environment has is an obstacle", async () => {
  const hermes = await account({ running: false });
  change(hermes.dotenv, (text) => text.replace(/A2A_AUTH_TOKEN.*\n/, ''));
  const { pid } = hermes.user.start(['sleep', '600'], { env: { A2A_AUTH_TOKEN: TOKEN } });
  const start_time = Number(readFileSync(`/proc/${pid}/stat`, 'utf8').split(' ')[21]);
  write(join(hermes.home, 'gateway.pid'), JSON.stringify({ pid, start_time }));
  expect((await hermes.find())[0].obstacle?.reason).toMatch('has A2A_AUTH_TOKEN only in its own environment');
});

test("the site's obstacle holds the plugin back, as does being in another home", async () => {
  const box = await account();
  const obstacle = { reason: 'No store.', next_step: 'Get one.' };
  expect(await box.find({ obstacle })).toMatchObject([{ obstacle, actions: [] }]);

  const other = join(box.home, 'profiles/work');
  installPlugin(other, 1);
  const [own, theirs] = await box.find({ homes: [box.home, other] });
  expect(theirs.obstacle?.next_step).toMatch('cpr conversations import');
  expect(own.detail.conversations).toEqual([]);
  expect(own.warnings.join()).toMatch('writes there too');
});

test('of a plugin that is off, only the conversations move', async () => {
  const box = await account({ running: false });
  appendFileSync(box.dotenv, 'A2A_ENABLED=false\n');
  const before = box.snapshot();
  expect(await box.move()).toMatch(/^Imported 1 exchange from \S+$/);
  expect(box.snapshot()).toEqual(before);
  expect(existsSync(join(box.user.env.CPR_HOME, 'state'))).toBe(false);
  rmSync(join(box.home, 'a2a_conversations'), { recursive: true });
  expect(await box.find()).toEqual([]);
});
