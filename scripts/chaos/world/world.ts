import { mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { commandLineOf, ownProgram, pollUntil, sleep } from '@agent-cpr/proc';
import { isRecord, parseJson } from '@agent-cpr/protocol';
import { natsServer } from '../../bench/programs.ts';
import type { Truth } from '../evidence.ts';
import { HOSTS, SERVICES, type HostName, type ServiceName } from '../schedule.ts';
import { ADDRESSES, SECRET_WORD } from '../settings.ts';
import { buildSwitch, Host } from './host.ts';
import { Outside } from './outside.ts';
import { Service } from './service.ts';
import { formMesh, furnish, GATE, gateHomeOf, hermesHomeOf } from './set-up.ts';
import type { CommandLine } from './shell.ts';
import { Witness } from './witness.ts';

const STOP_WAIT_MS = 45_000;
const LEAVE_WAIT_MS = 10_000;

/** Three hosts with their services, and what surrounds them. */
export class World {
  readonly outside: Outside = new Outside();
  readonly witness: Witness;
  readonly ownerHome: string;
  readonly hosts = {} as Record<HostName, Host>;
  readonly gatewayBlows: Truth['gatewayBlows'] = [];
  readonly #folder: string;
  readonly #services = new Map<string, Service>();

  constructor(folder: string) {
    this.#folder = folder;
    this.witness = new Witness(join(folder, 'witness'));
    this.ownerHome = join(folder, 'owner');
    mkdirSync(join(folder, 'logs'));
  }

  async build(restartBudget: number): Promise<void> {
    await buildSwitch();
    await this.outside.listen();
    const hermes = new Map<HostName, string>();
    for (const name of HOSTS) {
      this.hosts[name] = await Host.build(name, this.#folder);
      hermes.set(name, await furnish(this.hosts[name], this.witness, restartBudget));
    }
    await formMesh(this.hosts, this.ownerHome);
    const server = await natsServer();
    for (const [name, bin] of hermes) {
      const host = this.hosts[name];
      host.start([bin, 'gateway', 'run'], this.logFile(name, 'gateway'));
      for (const service of SERVICES[name]) {
        const env = service === 'gate' ? { CPR_HOME: gateHomeOf(host) } : {};
        const launch = (): ReturnType<Host['start']> =>
          host.start(commandOf(service, host, server), this.logFile(name, service), env);
        this.#services.set(`${name}/${service}`, new Service(launch));
        this.service(name, service).start();
      }
    }
  }

  service(host: HostName, name: ServiceName): Service {
    return this.#services.get(`${host}/${name}`) as Service;
  }

  logFile(host: HostName, name: string): string {
    return join(this.#folder, 'logs', `${host}-${name}.log`);
  }

  async gatewaysOf(host: HostName): Promise<number[]> {
    const pids = this.hosts[host].processes();
    const lines = await Promise.all(pids.map(commandLineOf));
    return pids.filter((_, index) => lines[index]?.slice(-2).join(' ') === 'gateway run');
  }

  /** Stops every service in good order, then the gateways, and names the processes that stay. */
  async shutDown(): Promise<string[]> {
    for (const name of ['web', 'gate', 'bridge', 'worker', 'orchestrator', 'daemon', 'nats']) {
      const stops = [...this.#services].filter(([key]) => key.endsWith(`/${name}`));
      const waited = sleep(STOP_WAIT_MS, undefined, { ref: false });
      await Promise.race([Promise.all(stops.map(([, service]) => service.stop('SIGTERM'))), waited]);
    }
    for (const host of HOSTS) for (const pid of await this.gatewaysOf(host)) process.kill(pid, 'SIGKILL');
    const left = (): number[] => HOSTS.flatMap((host) => this.hosts[host].processes());
    await pollUntil(() => left().length === 0, LEAVE_WAIT_MS, 200);
    return Promise.all(left().map(async (pid) => (await commandLineOf(pid)).join(' ')));
  }

  logs(): string[] {
    return readdirSync(join(this.#folder, 'logs')).map((name) =>
      readFileSync(join(this.#folder, 'logs', name), 'utf8'),
    );
  }

  async truth(): Promise<Omit<Truth, 'unhealed' | 'processesLeft'>> {
    const keys = join(this.hosts.rune.home, 'cpr/keys');
    return {
      ...(await this.witness.testimony()),
      gatewayBlows: this.gatewayBlows,
      links: HOSTS.flatMap((host) => this.#linksOf(host)),
      notices: this.outside.notices,
      issues: this.outside.issues,
      crashes: HOSTS.flatMap((host) =>
        SERVICES[host].flatMap((service) =>
          this.service(host, service).crashesAtMs.map((atMs) => ({ host, service, atMs })),
        ),
      ),
      secrets: [SECRET_WORD, ...readdirSync(keys).map((name) => readFileSync(join(keys, name), 'utf8').trim())],
    };
  }

  gatewayFile(host: HostName, name: string): string {
    return join(hermesHomeOf(this.hosts[host]), name);
  }

  #linksOf(host: HostName): Truth['links'] {
    return readFileSync(this.logFile(host, 'daemon'), 'utf8')
      .split('\n')
      .map((line) => parseJson(line))
      .filter(isRecord)
      .flatMap(({ server: address, time }) => {
        const server = HOSTS.find((name) => String(address).includes(ADDRESSES[name]));
        return server ? [{ host, server, atMs: Date.parse(String(time)) }] : [];
      });
  }
}

function commandOf(service: ServiceName, host: Host, server: string): CommandLine {
  if (service === 'nats') return [server, '-c', join(host.home, 'cpr/nats-server.conf')];
  if (service === 'daemon') return ownProgram('agent-cpr');
  return [...ownProgram('cpr'), 'serve', service, ...(service === 'gate' ? [GATE] : [])];
}
