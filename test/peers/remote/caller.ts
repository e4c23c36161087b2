import { join } from 'node:path';
import { loadConfig } from '@agent-cpr/config';
import { remotePeers } from '@agent-cpr/peers';
import { onTestFinished, vi } from 'vitest';
import { writeConfig } from '../../support/daemon.ts';
import { account } from '../../support/processes.ts';
import { freePort } from '../../support/scratch.ts';

export const TOKEN = 'FAKESECRET-friend-token';

/** An account with these settings and no NATS server. Each `open()` stands for another process. */
export async function caller(bridge: object = {}, more: object = {}) {
  const user = account();
  const hermes = join(user.home, '.hermes');
  const nats = { servers: [`nats://127.0.0.1:${await freePort()}`] };
  writeConfig(user, { name: 'rune', nats, gateway: { home: hermes }, bridge, ...more });
  vi.stubEnv('HOME', user.home);
  vi.stubEnv('CPR_HOME', user.env.CPR_HOME);
  onTestFinished(() => void vi.unstubAllEnvs());
  const config = await loadConfig({});
  const open = () => remotePeers(config);
  return { user, hermes, config, open, remote: open() };
}

export const friendAt = (url: string, more: object = {}) => ({ agents: { friend: { url, token: TOKEN } }, ...more });
