import { OPS_LIMITS } from '@agent-cpr/calls';
import { MeshError } from '@agent-cpr/protocol';
import { parseFacts } from '../parse.ts';
import { FACTS_VERSION, PART_NAMES, type HostFacts, type PartName, type Parts } from '../schema.ts';
import { collectContainers, collectDocker } from './docker.ts';
import { collectDisks, collectMounts } from './mounts.ts';
import { collectProxmox } from './proxmox.ts';
import { partShell, type Shell } from './shell.ts';
import { collectFailedUnits, collectPorts, collectTimezone } from './system.ts';

const PART_TIMEOUT_MS = 20_000;

/** Gives undefined for a part that does not apply. It calls `fail` when what it gives is not whole. */
type Collector<Value> = (shell: Shell, fail: (reason: string) => void) => Promise<Value | undefined>;

const COLLECTORS: { [Name in PartName]: Collector<Parts[Name]> } = {
  timezone: collectTimezone,
  ports: collectPorts,
  mounts: collectMounts,
  disks: collectDisks,
  failed_units: collectFailedUnits,
  docker: collectDocker,
  containers: collectContainers,
  proxmox: collectProxmox,
};

interface Outcome {
  name: PartName;
  value?: unknown;
  reason?: string;
}

async function collectPart(name: PartName, timeoutMs: number): Promise<Outcome> {
  const signal = AbortSignal.timeout(timeoutMs);
  // A program that is stuck in the kernel outlives SIGKILL, so it is not waited for.
  const late = new Promise<Outcome>((resolve) =>
    signal.addEventListener('abort', () => resolve({ name, reason: 'It did not answer in time.' })),
  );
  let reason: string | undefined;
  const collecting = COLLECTORS[name](partShell(2 * timeoutMs, signal), (why) => (reason = why)).then(
    (value) => ({ name, value, reason }),
    // A parser's message could quote what it was given.
    (error: unknown) => ({ name, reason: error instanceof MeshError ? error.message : 'Its output cannot be read.' }),
  );
  return Promise.race([late, collecting]);
}

const bytesOf = (value: unknown): number => Buffer.byteLength(JSON.stringify(value ?? null));

/** Drops the largest parts until the rest may be pushed. */
export function fitFacts(facts: HostFacts): HostFacts {
  let fitted = facts;
  for (const name of PART_NAMES.toSorted((a, b) => bytesOf(facts[b]) - bytesOf(facts[a])))
    if (bytesOf(fitted) > OPS_LIMITS.factsBytes)
      fitted = { ...fitted, [name]: undefined, failed: { ...fitted.failed, [name]: 'It is too large.' } };
  return fitted;
}

/** This host's facts. The parts are collected side by side, and one that fails or hangs costs only itself. */
export async function collectFacts(host: string, timeoutMs: number = PART_TIMEOUT_MS): Promise<HostFacts> {
  const outcomes = await Promise.all(PART_NAMES.map((name) => collectPart(name, timeoutMs)));
  return fitFacts(
    parseFacts({
      version: FACTS_VERSION,
      host,
      collected_at: new Date().toISOString(),
      failed: Object.fromEntries(outcomes.flatMap(({ name, reason }) => (reason ? [[name, reason]] : []))),
      ...Object.fromEntries(outcomes.map(({ name, value }) => [name, value])),
    }),
  );
}
