import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { shellQuote } from '@agent-cpr/proc';
import { expect, test } from 'vitest';
import { needProgram } from '../support/programs.ts';
import { eventually } from '../support/scratch.ts';
import { machine } from './support/machine.ts';

const UNIT = 'agent-cpr-gate@issues.service';
const TOKEN = `/run/credentials/${UNIT}/token`;
const ROOT = { as: 'root' };
const PLAIN = '[Unit]\nDefaultDependencies=no\n[Service]\n';

test('under its system unit, a gate answers as a user of its own, whose token others cannot read', async (context) => {
  const server = needProgram(context, 'nats-server');
  needProgram(context, 'systemd-analyze');
  const box = await machine(context, { scope: 'system' });
  const template = join(box.root, 'systemd/agent-cpr-gate@.service');

  // This machine's root is read-only, and the unit sees nothing of /tmp. So /run stands for /etc and /usr.
  await box.sh('for folder in /var/lib /var/tmp; do mount -n -t tmpfs -o mode=755 tmpfs $folder; done', ROOT);
  await box.sh(`cp -a ${shellQuote(box.root)} /run/package; cp ${shellQuote(box.node)} /run/node`, ROOT);
  await box.write('/run/bin/cpr', '#!/bin/sh\nexec /run/node /run/package/bin/cpr.cjs "$@"\n', 'root');
  await box.sh(`chmod 755 /run/bin/cpr; mount -n -t tmpfs tmpfs /tmp; install -d -o ${box.user} ${box.home}`, ROOT);
  await box.write(
    `${box.units}/agent-cpr-gate@.service`,
    readFileSync(template, 'utf8').replaceAll('/etc', '/run/etc'),
    'root',
  );
  // Its manager may make no device nodes.
  await box.write(
    `${box.units}/${UNIT}.d/test.conf`,
    `${PLAIN}Environment=PATH=/run/bin:/usr/bin:/bin\nPrivateDevices=no\nStandardError=append:/run/gate.log\n`,
    'root',
  );

  expect(await box.sh(`systemd-analyze verify ${UNIT} 2>&1`, ROOT)).toBe('');

  // As on a real host. systemd hands over credentials by a mount that must propagate.
  await box.sh('mount -n --make-shared /run', ROOT);

  const home = `${box.home}/.config/agent-cpr`;
  await box.sh('/run/bin/cpr init --name rune; /run/bin/cpr invite issues --role gate');
  await box.write(`${box.units}/nats.service`, `${PLAIN}ExecStart=${server} -c ${home}/nats-server.conf\n`, 'root');
  const forge = `{ url: "http://127.0.0.1:3000", repo: lab/ops, token_file: ${TOKEN} }`;
  await box.write('/run/etc/agent-cpr/gates/issues.yaml', `kind: issues\nforge: ${forge}\n`, 'root');
  const credentials = '/run/etc/agent-cpr/credentials';
  await box.sh(
    `install -D -m 600 ${home}/keys/issues.nk ${credentials}/issues.nk; umask 77; echo made-up >${credentials}/issues.token`,
    ROOT,
  );
  await box.sh(`systemctl start nats ${UNIT} || { systemctl status ${UNIT} || true; cat /run/gate.log; false; }`, ROOT);

  await box.write(`${home}/ops.yaml`, 'gates: { issues: issues }\n');
  // A gate that did not answer would be a second entry.
  await eventually(async () => {
    const { checks } = JSON.parse((await box.attempt('/run/bin/cpr doctor --json')).stdout);
    expect(checks.filter(({ check }) => check === 'ops')).toMatchObject([
      { status: 'warning', message: expect.stringContaining('lacks') },
    ]);
  });
  const status = await box.sh(`cat /proc/${await box.pidOf(UNIT)}/status`, ROOT);
  expect(Number(/^Uid:\s*(\d+)/m.exec(status)![1])).toSatisfy((uid: number) => uid >= 61_184 && uid <= 65_519);
  expect(await box.sh(`cat ${TOKEN}`, ROOT)).toBe('made-up');
  expect((await box.attempt(`cat ${TOKEN}`)).stderr).toContain('Permission denied');
});
