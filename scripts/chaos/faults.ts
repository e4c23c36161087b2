import { writeFileSync } from 'node:fs';
import { sleep } from '@agent-cpr/proc';
import type { Injected } from './evidence.ts';
import { HOSTS, SERVICES, type Fault, type FaultKind, type HostName } from './schedule.ts';
import { ADDRESSES } from './settings.ts';
import type { World } from './world/world.ts';

const LOSS = '0.3';
const CRASH_LOOP_EVERY_MS = 700;

/** Begins a fault, waits for `lasting`, and ends it. A gateway is left for its daemon to heal. */
type Injector = (world: World, fault: Fault, lasting: () => Promise<void>) => Promise<void>;

const INJECTORS: Record<FaultKind, Injector> = {
  async kill(world, { host, service = 'nats' }, lasting) {
    await world.service(host, service).stop('SIGKILL');
    await lasting();
    world.service(host, service).start();
  },
  async freeze(world, { host, service = 'nats' }, lasting) {
    world.service(host, service).signal('SIGSTOP');
    await lasting();
    world.service(host, service).signal('SIGCONT');
  },
  async 'crash-host'(world, { host }, lasting) {
    const services = SERVICES[host].map((name) => world.service(host, name));
    const stops = services.map((service) => service.stop('SIGKILL'));
    for (let pids; (pids = world.hosts[host].processes()).length > 0;) {
      for (const pid of pids) signal(pid, 'SIGKILL');
      await sleep(10);
    }
    world.gatewayBlows.push({ host, atMs: Date.now() });
    await Promise.all([...stops, lasting()]);
    for (const service of services) service.start();
  },
  'kill-gateway': (world, { host }) => strikeGateway(world, host, (pid) => signal(pid, 'SIGKILL')),
  'freeze-gateway': (world, { host }) => strikeGateway(world, host, (pid) => signal(pid, 'SIGSTOP')),
  'hang-gateway': (world, { host }) =>
    strikeGateway(world, host, () => writeFileSync(world.gatewayFile(host, 'hang-health'), '')),
  async 'crash-loop'(world, { host, lastsMs }) {
    const untilMs = Date.now() + lastsMs;
    while (Date.now() < untilMs) {
      await strikeGateway(world, host, (pid) => signal(pid, 'SIGKILL'));
      await sleep(CRASH_LOOP_EVERY_MS);
    }
  },
  isolate: dropping(({ host }) => HOSTS.filter((name) => name !== host).map(comingFrom)),
  'cut-link': dropping(({ other = 'rune' }) => [comingFrom(other)]),
  unplug: dropping(() => [['--in-interface', 'eth0']]),
  'drop-packets': dropping(() => [
    ['--in-interface', 'eth0', '--match', 'statistic', '--mode', 'random', '--probability', LOSS],
  ]),
  async 'fill-disk'(world, { host }, lasting) {
    await world.hosts[host].fillDisk();
    await lasting();
    await world.hosts[host].freeDisk();
  },
  async 'forge-down'({ outside }, _, lasting) {
    outside.isForgeDown = true;
    await lasting();
    outside.isForgeDown = false;
  },
};

export async function inject(world: World, fault: Fault): Promise<Injected> {
  const fromMs = Date.now();
  await INJECTORS[fault.kind](world, fault, () => sleep(fault.lastsMs));
  return { ...fault, fromMs, untilMs: Date.now() };
}

function comingFrom(host: HostName): string[] {
  return ['--source', ADDRESSES[host]];
}

/** The packets vanish, so neither end is told. */
function dropping(matchesOf: (fault: Fault) => string[][]): Injector {
  return async (world, fault, lasting) => {
    const host = world.hosts[fault.host];
    for (const match of matchesOf(fault)) await host.run(['iptables', '--append', 'INPUT', ...match, '--jump', 'DROP']);
    await lasting();
    await host.run(['iptables', '--flush', 'INPUT']);
  };
}

async function strikeGateway(world: World, host: HostName, strike: (pid: number) => void): Promise<void> {
  for (const pid of await world.gatewaysOf(host)) {
    strike(pid);
    world.gatewayBlows.push({ host, atMs: Date.now() });
  }
}

function signal(pid: number, name: NodeJS.Signals): void {
  try {
    process.kill(pid, name);
  } catch {
    // It has just ended.
  }
}
