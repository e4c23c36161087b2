import { join } from 'node:path';
import { findSystemProgram, ownProgram } from '@agent-cpr/proc';
import { expect } from 'vitest';
import { account, type Account } from '../../support/processes.ts';
import { freePort } from '../../support/scratch.ts';

export const fileOf = (user: Account, ...parts: string[]) => join(user.env.CPR_HOME, ...parts);

export async function json(user: Account, ...args: string[]) {
  const { status, stdout } = await user.cpr(...args, '--json');
  return { status, ...JSON.parse(stdout) };
}

export async function runServer(user: Account, file = fileOf(user, 'nats-server.conf')) {
  const server = user.start([findSystemProgram('nats-server') ?? 'nats-server', '-c', file]);
  await server.printed('Server is ready');
  return server;
}

export async function runDaemon(user: Account, env: Record<string, string> = {}) {
  const daemon = user.start(ownProgram('agent-cpr'), { env });
  await daemon.printed('Connected to NATS');
  return daemon;
}

/** An account in which `cpr init` has made the agent rune. */
export async function founder(...flags: string[]) {
  const user = account();
  const port = await freePort();
  expect(await json(user, 'init', '--name', 'rune', '--port', String(port), ...flags)).toMatchObject({ ok: true });
  return { user, port, url: `nats://127.0.0.1:${port}` };
}
