import { existsSync, readdirSync, readFileSync, readlinkSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { startNats } from '../support/nats.ts';
import { eventually, freePort } from '../support/scratch.ts';
import { practiceHome, repair } from './support/gateway.ts';
import { machine, type Machine } from './support/machine.ts';

const UNIT = 'agent-cpr.service';
const PASSWORD = 'FAKESECRET#$x%u"';

/** Everything in the unit folder, with contents and link targets. */
function snapshot({ units }: Machine) {
  const entries = readdirSync(units, { recursive: true, withFileTypes: true }).filter((entry) => !entry.isDirectory());
  const read = (path: string, isLink: boolean) => [
    path,
    isLink ? `-> ${readlinkSync(path)}` : readFileSync(path, 'utf8'),
  ];
  return Object.fromEntries(entries.map((entry) => read(join(entry.parentPath, entry.name), entry.isSymbolicLink())));
}

/** An enabled, running unit of an older daemon: a link to a CRLF file, with its real command in a drop-in. */
async function olderDaemon(box: Machine, url: string, script = 'exec sleep 1000') {
  await box.write('agent-cpr.py', script);
  await box.write('nats.env', `NATS_PASSWORD=${PASSWORD}\n`);
  const unit =
    '[Service]\nExecStart=/bin/false\nEnvironment=NATS_USER=bot\nEnvironmentFile=%h/nats.env\n[Install]\nWantedBy=default.target\n';
  await box.write(`dotfiles/${UNIT}`, unit.replaceAll('\n', '\r\n'));
  await box.write(
    `${box.units}/${UNIT}.d/local.conf`,
    `[Service]\nExecStart=\nExecStart=/bin/sh %h/agent-cpr.py rune \\\n  --nats=${url}\n`,
  );
  await box.systemctl(`enable --now ${box.home}/dotfiles/${UNIT}`);
  return snapshot(box);
}

async function expectOlderDaemon(box: Machine, before: object) {
  expect(snapshot(box)).toEqual(before);
  expect(await box.systemctl(`is-enabled ${UNIT}`)).toBe('enabled');
  await eventually(async () => expect(await box.sh(`cat /proc/${await box.pidOf(UNIT)}/comm`)).toBe('sleep'));
}

const loginServer = (password: string) => startNats({ config: `authorization { user: bot, password: '${password}' }` });

test.for(['nobody', 'root'])(
  'as %s, the daemon comes back when killed or frozen, and spares its gateway',
  async (user, context) => {
    const [box, { url }] = await Promise.all([machine(context, { user }), startNats()]);
    const { home } = await practiceHome(box, 'elsewhere');
    await box.write('my $cpr 5%/config.yaml', `name: rune\nnats: { servers: [${url}] }\n`);
    await box.write(`${box.units}/${UNIT}.d/quick.conf`, '[Service]\nWatchdogSec=6\nRestartSec=100ms\n');
    const cpr = `CPR_HOME='my $cpr 5%' HERMES_HOME=elsewhere PATH=${home}/bin:$PATH ${box.cprCommand}`;
    expect(await box.sh(`${cpr} install`)).toMatch(/rune answers a ping[^]*enable-linger/);
    expect(await box.systemctl(`is-enabled ${UNIT}`)).toBe('enabled');
    expect(await box.attempt(`systemd-analyze --user verify ${box.units}/${UNIT}`)).toMatchObject({
      ok: true,
      stderr: '',
    });

    const { new_pid } = await repair(box, `restart-gateway rune --confirm --nats ${url}`);
    for (const blow of ['kill --kill-who=main -s KILL', 'kill --kill-who=main -s STOP', 'restart']) {
      const before = await box.pidOf(UNIT);
      await box.systemctl(`${blow} ${UNIT}`);
      await eventually(
        async () => expect((await box.cpr(`ping rune --nats ${url} --timeout 1s`)).result.pid).not.toBe(before),
        60_000,
      );
      expect((await box.cpr(`status rune --nats ${url}`)).result.gateway).toMatchObject({
        state: 'running',
        pid: new_pid,
        home,
      });
    }

    const { drop_ins } = await box.cpr('uninstall');
    expect(Object.keys(snapshot(box))).toEqual([join(drop_ins, 'quick.conf')]);
    expect(await box.show(UNIT, 'LoadState')).toBe('not-found');
    await box.sh(`kill -0 ${new_pid}`);
    expect(await box.cpr('uninstall')).toMatchObject({ ok: true, removed: false });
  },
);

test('an older unit gives its name, server and login, survives two installs, and returns on uninstall', async (context) => {
  const [box, { url }] = await Promise.all([machine(context), loginServer(PASSWORD)]);
  const before = await olderDaemon(box, url);
  expect(await box.cpr('uninstall')).toMatchObject({ error: { message: expect.stringContaining('left as it is') } });
  for (let round = 0; round < 2; round++)
    expect(await box.cpr('install')).toMatchObject({
      agent: 'rune',
      servers: [url],
      verified: 'ping',
      backup: expect.any(String),
    });
  expect(readFileSync(join(box.units, UNIT), 'utf8')).not.toContain('FAKESECRET');
  expect(statSync(join(box.units, `${UNIT}.env`)).mode & 0o777).toBe(0o600);

  expect(await box.cpr('uninstall')).toMatchObject({ removed: true, restored: true, running: true });
  await expectOlderDaemon(box, before);
});

test('the older unit is put back when the new daemon is refused, finds no server or cannot start', async (context) => {
  const [box, { url }] = await Promise.all([machine(context), loginServer('another')]);
  const before = await olderDaemon(box, url);
  const expectRollBack = async (flags: string, cause: string) => {
    const { error } = await box.cpr(`install ${flags}`);
    expect(error.message).toMatch(new RegExp(`${cause}[^]*is back and was started`));
    await expectOlderDaemon(box, before);
    return error;
  };
  await expectRollBack('', 'refused the login');
  await expectRollBack(`--nats 127.0.0.1:${await freePort()} --timeout 3s`, '(No NATS server|not become ready)');
  await box.write(join(box.root, 'bin/agent-cpr.cjs'), 'console.error("a broken build"); process.exit(1)', 'root');
  expect((await expectRollBack('', 'ended at its start')).log).toContain('a broken build');
});

test('a stopped, disabled unit returns stopped and disabled, and a login in its URL stays private', async (context) => {
  const [box, { url }] = await Promise.all([machine(context), loginServer('FAKESECRET')]);
  await box.write(
    `${box.units}/${UNIT}`,
    `[Service]\nExecStart=/usr/bin/python3 %h/agent-cpr.py %u --nats ${url.replace('//', '//bot:FAKESECRET@')}\n[Install]\nWantedBy=default.target\n`,
  );
  const before = snapshot(box);
  const installed = await box.cpr('install');
  expect(installed).toMatchObject({ agent: 'nobody', verified: 'ping' });
  expect(await box.systemctl(`show ${UNIT}`)).not.toContain('FAKESECRET');
  expect(statSync(installed.backup).mode & 0o777).toBe(0o700);
  expect(await box.cpr('uninstall')).toMatchObject({ restored: true, running: false });
  expect(snapshot(box)).toEqual(before);
});

test('an install that is killed while the older unit stops loses nothing, and can be repeated', async (context) => {
  const [box, { url }] = await Promise.all([machine(context), loginServer(PASSWORD)]);
  // Built-ins only: systemd also ends whatever the trap forks.
  const script = `trap 'if [ -s pid ]; then read -r installer <pid; : >pid; kill -KILL $installer; fi; exit' TERM; sleep 1000 & wait`;
  const before = await olderDaemon(box, url, script);
  expect((await box.attempt(`echo $$ >pid; exec ${box.cprCommand} install`)).ok).toBe(false);
  expect(snapshot(box)).toMatchObject(before);
  expect(await box.cpr('install')).toMatchObject({ agent: 'rune', verified: 'ping' });
  await box.cpr('uninstall');
  expect(snapshot(box)).toMatchObject(before);
});

test('an older unit that holds a gateway is not stopped', async (context) => {
  const box = await machine(context);
  const { home } = await practiceHome(box);
  const before = await olderDaemon(
    box,
    `127.0.0.1:${await freePort()}`,
    `${home}/bin/hermes gateway run & exec sleep 1000`,
  );
  await eventually(() => expect(existsSync(join(home, 'gateway.pid'))).toBe(true));
  expect((await box.cpr('install')).error.message).toMatch(/A gateway \(pid \d+\) runs inside/);
  await expectOlderDaemon(box, before);
});

test('under sudo -u it installs, says that no server answered, and leaves nothing after a wrong config', async (context) => {
  const box = await machine(context);
  const install = `sudo -u nobody env -u XDG_RUNTIME_DIR ${box.cprCommand} install --nats 127.0.0.1:${await freePort()}`;
  await box.write('.config/agent-cpr/config.yaml', 'nmae: rune\n');
  expect(await box.attempt(install, { as: 'root' })).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('nmae'),
  });
  expect(snapshot(box)).toEqual({});

  await box.write('.config/agent-cpr/config.yaml', 'name: rune\n');
  expect(await box.sh(install, { as: 'root' })).toContain('rune told systemd that it is ready, but was not pinged');
  expect(await box.systemctl(`is-active ${UNIT}`)).toBe('active');

  const withoutManager = await box.attempt(`${box.cprCommand} install`, { as: 'root' });
  expect(withoutManager).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('loginctl enable-linger root') });
});
