import { createHash } from 'node:crypto';

export const HOSTS = ['rune', 'clomp', 'zed'] as const;
export type HostName = (typeof HOSTS)[number];

const EVERYWHERE = ['nats', 'daemon', 'orchestrator', 'worker', 'bridge'] as const;
export type ServiceName = (typeof EVERYWHERE)[number] | 'web' | 'gate';
export const SERVICES: Record<HostName, readonly ServiceName[]> = {
  rune: EVERYWHERE,
  clomp: [...EVERYWHERE, 'web'],
  zed: [...EVERYWHERE, 'gate'],
};

/** How often each kind of fault is drawn. */
const WEIGHTS = {
  kill: 26,
  freeze: 20,
  'crash-host': 3,
  'kill-gateway': 5,
  'freeze-gateway': 3,
  'hang-gateway': 3,
  'crash-loop': 2,
  isolate: 7,
  'cut-link': 6,
  unplug: 3,
  'drop-packets': 8,
  'fill-disk': 5,
  'forge-down': 2,
};
export type FaultKind = keyof typeof WEIGHTS;
export const FAULT_KINDS = Object.keys(WEIGHTS) as FaultKind[];

const GAP_MS = { least: 300, most: 6000 };
const BRIEF_MS = { least: 1000, most: 12_000 };
/** Long enough for leases, stale connections and peers' grace to run out. */
const LONG_MS = 35_000;
const LONG_SHARE = 0.06;
/** A target rests this long, so that a fault's end has happened before the next begins. */
const REST_MS = 1000;

export interface Fault {
  kind: FaultKind;
  host: HostName;
  /** For `kill` and `freeze`. */
  service?: ServiceName;
  /** The far end of `cut-link`. */
  other?: HostName;
  /** From the start of the night. */
  atMs: number;
  lastsMs: number;
}

const OPENING_MS = 12_000;
/** So that even a short night has a time without a quorum. */
const OPENING = HOSTS.slice(1).map((host): Fault => ({
  kind: 'kill',
  service: 'nats',
  host,
  atMs: 0,
  lastsMs: OPENING_MS,
}));

export function describeFault({ kind, host, service, other }: Fault): string {
  return [kind, service, 'on', host, other && `to ${other}`].filter(Boolean).join(' ');
}

/** What a fault holds while it lasts. Two faults never hold the same thing. */
export function targetsOf({ kind, host, service }: Fault): string[] {
  if (kind === 'forge-down') return ['forge'];
  if (kind === 'crash-host') return [...SERVICES[host], 'gateway'].map((part) => `${host}/${part}`);
  if (service) return [`${host}/${service}`];
  if (kind === 'fill-disk') return [`${host}/disk`];
  return [`${host}/${kind.endsWith('-gateway') || kind === 'crash-loop' ? 'gateway' : 'network'}`];
}

/** The same seed gives the same faults at the same times. They overlap, and may take the quorum. */
export function scheduleOf(seed: number, count: number, wanted: readonly FaultKind[] = FAULT_KINDS): Fault[] {
  const random = randomOf(seed);
  const pick = <Item>(items: readonly Item[]): Item => items[Math.floor(random() * items.length)] as Item;
  const between = ({ least, most }: typeof GAP_MS): number => Math.round(least + random() * (most - least));
  const kinds = wanted.flatMap((kind) => Array<FaultKind>(WEIGHTS[kind]).fill(kind));
  const freeAtMs = new Map<string, number>();
  const faults = wanted.includes('kill') ? OPENING.slice(0, count) : [];
  const firstMs = faults.length > 0 ? OPENING_MS + REST_MS : 0;
  for (let atMs = firstMs; faults.length < count; atMs += between(GAP_MS)) {
    const [kind, host] = [pick(kinds), pick(HOSTS)];
    const fault: Fault = { kind, host, atMs, lastsMs: random() < LONG_SHARE ? LONG_MS : between(BRIEF_MS) };
    // A server is drawn twice as often as any other service.
    if (kind === 'kill' || kind === 'freeze') fault.service = pick(['nats', ...SERVICES[host]]);
    if (kind === 'cut-link') fault.other = pick(HOSTS.filter((name) => name !== host));
    const targets = targetsOf(fault);
    if (targets.some((target) => (freeAtMs.get(target) ?? 0) > atMs)) continue;
    for (const target of targets) freeAtMs.set(target, atMs + fault.lastsMs + REST_MS);
    faults.push(fault);
  }
  return faults;
}

function randomOf(seed: number): () => number {
  let draws = 0;
  return () => createHash('sha256').update(`${seed}:${draws++}`).digest().readUInt32BE() / 2 ** 32;
}
