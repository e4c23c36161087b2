import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ownProgram } from '@agent-cpr/proc';
import type { NatsConnection } from '@nats-io/transport-node';
import { expect } from 'vitest';
import { stringify } from 'yaml';
import { hermesHome } from './hermes.ts';
import { startNats } from './nats.ts';
import type { Account } from './processes.ts';
import { eventually, write } from './scratch.ts';

type Server = Awaited<ReturnType<typeof startNats>>;
type Settings = Record<string, unknown>;

export const QUICK_GATEWAY = { stable_for: '100ms', stop_grace: '20s', health_timeout: '20s' };

export const writeConfig = (user: Account, config: Settings) => write(user.configFile, stringify(config));

/** A real daemon in this account, and a plain NATS client that talks to it as any bot would. */
export async function startDaemon(user: Account, nats: Server, name = 'rune') {
  const connection = await nats.client();
  const send = async (body: unknown, subject = `agents.cpr.${name}`) => {
    const data = typeof body === 'string' ? body : JSON.stringify(body);
    return JSON.parse((await connection.request(subject, data, { timeout: 55_000 })).string());
  };
  const ask = (command: string, params: Settings = {}, more: Settings = {}) => send({ command, params, ...more });
  const daemon = user.start([...ownProgram('agent-cpr'), name, '--nats', nats.url]);
  await eventually(async () =>
    expect((await ask('ping')).result?.pid ?? daemon.pid, daemon.output.stderr).toBe(daemon.pid),
  );
  const status = async () => (await ask('status')).result;
  const kill = async () => {
    daemon.child.kill('SIGKILL');
    await daemon.ended;
  };
  return { ...daemon, connection, send, ask, status, kill };
}

/** A Hermes home, a server and a daemon for it. The gateway is started unless `running` is false. */
export async function patient({
  running = true,
  gateway = {} as Settings,
  config = {} as Settings,
  ...home
}: Parameters<typeof hermesHome>[0] & { running?: boolean; gateway?: Settings; config?: Settings } = {}) {
  const [hermes, nats] = await Promise.all([hermesHome(home), startNats()]);
  writeConfig(hermes.user, {
    gateway: { home: hermes.home, bin: hermes.bin, ...QUICK_GATEWAY, ...gateway },
    ...config,
  });
  const first = running ? await hermes.start() : undefined;
  return { hermes, nats, user: hermes.user, first: first!, daemon: await startDaemon(hermes.user, nats) };
}

/** One request through `agent-cpr --once`. */
export async function once(user: Account, body: unknown, ...flags: string[]) {
  const input = typeof body === 'string' ? body : JSON.stringify(body);
  const { status, stdout, stderr } = await user.start([...ownProgram('agent-cpr'), 'rune', '--once', ...flags], {
    input,
  }).ended;
  return { status, stderr, reply: stdout ? JSON.parse(stdout) : undefined };
}

export const codesOf = (status: { findings: { code: string }[] }) => status.findings.map(({ code }) => code);

/** Waits for more heartbeats, which come at the rate of the checks: the way to see that nothing happens. */
export async function awaitBeats(connection: NatsConnection, name: string, count: number) {
  for await (const beat of connection.subscribe(`mesh.beat.${name}`, { max: count })) void beat;
}

/** What the daemon has recorded on its host. */
export function recordedEvents(user: Account, file = 'events.jsonl') {
  const lines = readFileSync(join(user.env.CPR_HOME, 'state/agents/rune', file), 'utf8').split('\n');
  return lines.filter(Boolean).map((line) => JSON.parse(line));
}
