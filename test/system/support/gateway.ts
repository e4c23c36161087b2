import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { parseDocument } from 'yaml';
import { eventually, freePort } from '../../support/scratch.ts';
import type { Machine } from './machine.ts';

export const QUICK_GATEWAY = 'gateway: { stop_grace: 2s, stable_for: 300ms }\n';

/** A practice home inside the machine. */
export async function practiceHome(box: Machine, path = '.hermes') {
  const home = join(box.home, path);
  await box.sh(`${box.program('dist/launch.cjs')} practice create-home ${home} --port ${await freePort()}`);
  const setFault = (name: string, value: unknown) => {
    const config = parseDocument(readFileSync(join(home, 'config.yaml'), 'utf8'));
    config.setIn(['practice', name], value);
    writeFileSync(join(home, 'config.yaml'), config.toString());
  };
  const profile = /profiles\/(\w+)$/.exec(path)?.[1] ?? 'default';

  /** Starts it under a unit like the one that Hermes installs. `settings` are added to the [Service] section. */
  const startUnit = async (name = 'hermes-gateway', settings = '') => {
    const admin = box.scope === 'user' ? box.user : 'root';
    await box.write(
      join(box.units, `${name}.service`),
      `[Unit]\nDefaultDependencies=no\nStartLimitIntervalSec=0\n[Service]
${box.scope === 'system' ? `User=${box.user}` : ''}
ExecStart=${home}/bin/hermes -p ${profile} gateway run
Environment="HERMES_HOME=${home}" "HOME=${box.home}"
Restart=always\nRestartSec=1\nKillMode=mixed\nTimeoutStopSec=200\n${settings}\n`,
      admin,
    );
    await box.systemctl('daemon-reload');
    await box.systemctl(`start ${name}`);
    return eventually(async () => {
      const pid = await box.pidOf(name);
      expect(JSON.parse(readFileSync(join(home, 'gateway_state.json'), 'utf8'))).toMatchObject({
        pid,
        gateway_state: 'running',
      });
      return pid;
    });
  };
  return { home, setFault, startUnit };
}

export const gatewayOf = async (box: Machine) => (await box.cpr('status rune')).result.gateway;
export const sessionIds = async (box: Machine): Promise<string[]> =>
  (await box.cpr('sessions rune')).result.sessions.map(({ id }: { id: string }) => id);

/** Runs a repair that must succeed, and returns its result. */
export async function repair(box: Machine, words: string) {
  const reply = await box.cpr(words);
  expect(reply.ok, JSON.stringify(reply)).toBe(true);
  return reply.result;
}
