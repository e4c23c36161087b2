import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { connectWith, type Client } from '@agent-cpr/client';
import { loadConfig } from '@agent-cpr/config';
import { freePort } from '@agent-cpr/http';
import { ownProgram, type Environment } from '@agent-cpr/proc';
import { stringify } from 'yaml';
import { OpsLine } from '../../packages/ops/src/core/line.ts';
import type { Lab } from '../bench/lab.ts';
import { practiceHome } from '../bench/mesh.ts';
import { natsServer } from '../bench/programs.ts';
import { FORGE_REPO, startForge, startStandIn } from './stand-ins.ts';

export const AGENTS = ['rune', 'clomp'] as const;
export const GATE = 'issues';

/** Each service, with its program and the host that it runs on. A host is a folder of the lab. */
const SERVICES = {
  "rune's daemon": ['agent-cpr', 'rune'],
  "clomp's daemon": ['agent-cpr', 'clomp'],
  orchestrator: ['orchestrator', 'rune'],
  worker: ['worker', 'rune'],
  bridge: ['bridge', 'clomp'],
  gate: ['gate', GATE],
  web: ['web', 'rune'],
} as const;

export interface WholeMesh {
  lab: Lab;
  /** Of the server and of each service, by name. */
  pids: Record<string, number>;
  /** Both as the operator. */
  client: Client;
  line: OpsLine;
  /** The addresses of the page, and of the server's monitoring. */
  page: string;
  monitor: string;
}

export interface MeshOptions {
  /** Blocks to add to a host's config. */
  settings?: Partial<Record<(typeof AGENTS)[number], object>>;
  /** Flags for the Node of a service. */
  nodeFlags?: string[];
}

export const envOf = (lab: Lab, host: string): Environment => ({ CPR_HOME: join(lab.folder, host) });

/** Every service and the server, set up by `init`, `invite` and `join`. Resolves once each has answered. */
export async function startWholeMesh(lab: Lab, { settings, nodeFlags = [] }: MeshOptions): Promise<WholeMesh> {
  const [phoneUrl, forgeUrl] = [await startStandIn(lab), await startForge(lab)];
  const alerts = { targets: { phone: { webhook: phoneUrl } }, alerts: ['phone'] };
  for (const agent of AGENTS) {
    const home = await practiceHome(lab, agent);
    const gateway = { home, bin: join(home, 'bin', 'hermes') };
    lab.write(`${agent}/config.yaml`, stringify({ gateway, ...alerts, ...settings?.[agent] }));
    lab.start([gateway.bin, 'gateway', 'run']);
  }
  await enrol(lab, forgeUrl);

  const [serverConfig, monitor] = [join(lab.folder, 'rune', 'nats-server.conf'), `127.0.0.1:${await freePort()}`];
  appendFileSync(serverConfig, `\nhttp: "${monitor}"\n`);
  const pids: Record<string, number> = { 'nats-server': lab.start([await natsServer(), '-c', serverConfig]) };
  const config = await loadConfig({}, envOf(lab, 'rune'));
  const client = await lab.waitFor('nats-server', () => connectWith(config));
  const line = new OpsLine(config);
  lab.onClose(() => Promise.all([client.close(), line.close()]));

  const webPort = String(await freePort());
  const flags: Record<string, string[]> = { gate: ['--name', GATE], web: ['--port', webPort] };
  for (const [name, [program, host]] of Object.entries(SERVICES)) {
    const [node, ...script] = ownProgram(program);
    pids[name] = lab.start([node, ...nodeFlags, ...script, ...(flags[name] ?? [])], envOf(lab, host));
  }
  const mesh = { lab, pids, client, line, page: `http://127.0.0.1:${webPort}`, monitor: `http://${monitor}` };
  await untilReady(mesh);
  return mesh;
}

async function enrol(lab: Lab, forgeUrl: string): Promise<void> {
  const cpr = (host: string, ...args: string[]): Promise<string> =>
    lab.run([...ownProgram('cpr'), ...args], envOf(lab, host));
  await cpr('rune', 'init', '--name', 'rune', '--port', String(await freePort()));
  for (const [name, role] of Object.entries({ clomp: [], [GATE]: ['--role', 'gate'] })) {
    await cpr('rune', 'invite', name, ...role);
    await cpr(name, 'join', `${name}.invite`);
  }
  const token_file = lab.write(`${GATE}/gates/token`, 'FAKESECRET-forge-token\n');
  const gate = {
    kind: 'issues',
    forge: { url: forgeUrl, token_file, repo: FORGE_REPO },
    senders: { operator: ['*'] },
  };
  lab.write(`${GATE}/gates/${GATE}.yaml`, stringify(gate));
}

async function untilReady({ lab, client, line, page }: WholeMesh): Promise<void> {
  for (const agent of AGENTS)
    await lab.waitFor(`${agent}'s gateway`, async () => (await client.status(agent)).gateway.state === 'running');
  await lab.waitFor('the worker', async () => (await client.cron.status()).workers.some(({ live }) => live));
  await lab.waitFor('the bridge', async () => (await client.peers.list()).some(({ state }) => state === 'up'));
  await lab.waitFor('the gate', () => line.askGate(GATE, { op: 'status' }));
  await lab.waitFor('the page', async () => (await fetch(`${page}/healthz`)).ok);
}
