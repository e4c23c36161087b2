import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { freePort } from '@agent-cpr/http';
import { ownProgram, type Environment } from '@agent-cpr/proc';
import { subjects, type CommandName, type Reply, type Result } from '@agent-cpr/protocol';
import { connect, type NatsConnection } from '@nats-io/transport-node';
import { stringify } from 'yaml';
import type { Lab } from './lab.ts';
import { natsServer } from './programs.ts';

export interface Mesh {
  lab: Lab;
  url: string;
  connection: NatsConnection;
}

export interface Daemon {
  pid: number;
  /** Makes `cpr` read this daemon's config. */
  env: Environment;
}

const REPLY_WAIT_MS = 180_000;

/** A real nats-server on a free loopback port, and a client of it. */
export async function startMesh(lab: Lab): Promise<Mesh> {
  const pid = lab.start([await natsServer(), '--addr', '127.0.0.1', '--port', '-1', '--ports_file_dir', lab.folder]);
  return lab.waitFor('nats-server', async () => {
    const ports = readdirSync(lab.folder).find((name) => name.endsWith(`_${pid}.ports`)) ?? '';
    const [url] = (JSON.parse(readFileSync(join(lab.folder, ports), 'utf8')) as { nats: [string] }).nats;
    return joinMesh(lab, url);
  });
}

async function joinMesh(lab: Lab, url: string): Promise<Mesh> {
  const connection = await connect({ servers: url, reconnect: false });
  lab.onClose(() => connection.close());
  return { lab, url, connection };
}

/** Makes the agent's practice home, or keeps the one that it has. */
export async function practiceHome(lab: Lab, agent: string): Promise<string> {
  const home = join(lab.folder, agent, 'hermes');
  await lab.run([...ownProgram('practice'), 'create-home', home]);
  return home;
}

/** A practice gateway, and a daemon for it as users start one. Resolves once the daemon has seen it healthy. */
export async function startAgent(mesh: Mesh, agent: string, settings: object = {}): Promise<Daemon> {
  const { lab, url } = mesh;
  const home = await practiceHome(lab, agent);
  const bin = join(home, 'bin', 'hermes');
  const config = { name: agent, nats: { servers: [url] }, gateway: { home, bin }, ...settings };
  lab.write(`${agent}/config.yaml`, stringify(config));
  return launch(mesh, agent, bin);
}

/** The same on a mesh of its own that `cpr init` made: with keys, permissions and healing. Our client is a guest. */
export async function startInitialisedAgent(
  lab: Lab,
  agent: string,
  settings: object = {},
): Promise<Daemon & { mesh: Mesh }> {
  const home = await practiceHome(lab, agent);
  const bin = join(home, 'bin', 'hermes');
  lab.write(`${agent}/config.yaml`, stringify({ gateway: { home, bin }, ...settings }));
  const [folder, port] = [join(lab.folder, agent), await freePort()];
  await lab.run([...ownProgram('cpr'), 'init', '--name', agent, '--port', String(port), '--guest'], {
    CPR_HOME: folder,
  });
  lab.start([await natsServer(), '-c', join(folder, 'nats-server.conf')]);
  const mesh = await lab.waitFor('nats-server', () => joinMesh(lab, `nats://127.0.0.1:${port}`));
  return { mesh, ...(await launch(mesh, agent, bin)) };
}

async function launch(mesh: Mesh, agent: string, bin: string): Promise<Daemon> {
  const { lab } = mesh;
  const env = { CPR_HOME: join(lab.folder, agent) };
  lab.start([bin, 'gateway', 'run']);
  const pid = lab.start(ownProgram('agent-cpr'), env);
  await lab.waitFor(`${agent}'s gateway`, async () => {
    const { gateway } = await ask(mesh, agent, 'status');
    return gateway.state === 'running' && gateway.responsive;
  });
  return { pid, env };
}

/** One request, as any NATS client would send it. A failure is thrown, so that none is ever timed. */
export async function ask<Name extends CommandName>(
  { connection }: Mesh,
  agent: string,
  command: Name,
  params: object = {},
): Promise<Result<Name>> {
  const body = JSON.stringify({ command, params, source: 'bench' });
  const reply = (await connection.request(subjects.recovery(agent), body, { timeout: REPLY_WAIT_MS })).json<Reply>();
  if (!reply.ok) throw new Error(`${command} failed on ${agent}: ${reply.error.message}`);
  return reply.result as Result<Name>;
}
