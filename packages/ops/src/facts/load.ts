import { join } from 'node:path';
import { pagesOf } from '@agent-cpr/calls';
import { RecordFile } from '@agent-cpr/files';
import { messageOf } from '@agent-cpr/protocol';
import * as z from 'zod';
import { settingsPath } from '../core/settings.ts';
import type { OpsContext } from '../core/types.ts';
import { readFactsFolder } from './folder.ts';
import { parseFacts } from './parse.ts';
import type { PartName, Parts } from './schema.ts';
import type { FactsFailure, KnownHost, LoadedFacts } from './types.ts';

export type FactsContext = Pick<OpsContext, 'settings' | 'call'>;

async function readPushed(context: FactsContext): Promise<LoadedFacts> {
  const loaded: LoadedFacts = { hosts: [], failures: [] };
  for await (const page of pagesOf((after) => context.call('facts', { after })))
    for (const { host, received_at, facts: pushed } of page.hosts)
      try {
        // The subject that they came on names the host, whatever they say themselves.
        const facts = { ...parseFacts(pushed), host };
        const atMs = Math.min(Date.parse(facts.collected_at), Date.parse(received_at));
        loaded.hosts.push({ host, facts, atMs, origin: 'mesh' });
      } catch (error) {
        loaded.failures.push({ scope: host, message: `Cannot use what ${host} pushed. ${messageOf(error)}` });
      }
  return loaded;
}

/** The newer facts of each host. Names match whatever their letter case. */
function mergeFacts(all: LoadedFacts[], expected: string[]): LoadedFacts {
  const newest = new Map<string, KnownHost>();
  for (const one of all.flatMap(({ hosts }) => hosts)) {
    const key = one.host.toLowerCase();
    if (one.atMs > (newest.get(key)?.atMs ?? -Infinity)) newest.set(key, one);
  }
  const failures = new Map(all.flatMap((one) => one.failures).map((one) => [one.scope.toLowerCase(), one]));
  for (const host of expected)
    if (!newest.has(host.toLowerCase()) && !failures.has(host.toLowerCase()))
      failures.set(host.toLowerCase(), { scope: host, message: `There are no facts from ${host}.` });
  return {
    hosts: [...newest.values()].sort((a, b) => (a.host < b.host ? -1 : 1)),
    failures: [...failures.values()],
  };
}

/** From the orchestrator and from the folder. Sources use `loadFacts`. */
export async function readFacts(context: FactsContext): Promise<LoadedFacts> {
  const { folder, hosts } = context.settings.facts;
  if (folder === undefined) return mergeFacts([await readPushed(context)], hosts);
  const filed = await readFactsFolder(settingsPath(context.settings, folder));
  return readPushed(context).then(
    (pushed) => mergeFacts([pushed, filed], hosts),
    (error: unknown) => ({ ...mergeFacts([filed], hosts), unasked: messageOf(error) }),
  );
}

/** While the orchestrator is away, the hosts that used to push are failures, so that their findings stay open. */
async function readAndRemember(context: OpsContext): Promise<LoadedFacts> {
  const loaded = await readFacts(context);
  const file = new RecordFile(
    join(context.stateFolder, 'pushing-hosts.json'),
    z.object({ hosts: z.array(z.string()) }),
  );
  if (loaded.unasked === undefined) {
    const hosts = loaded.hosts.flatMap(({ host, origin }) => (origin === 'mesh' ? host : []));
    if (!context.isDryRun) await file.write({ hosts });
    return loaded;
  }
  const failures = ((await file.read())?.hosts ?? []).map((host) => ({
    scope: host,
    message: `The facts that ${host} pushes cannot be had from the orchestrator.`,
  }));
  return mergeFacts([loaded, { hosts: [], failures }], []);
}

export function loadFacts(context: OpsContext): Promise<LoadedFacts> {
  return context.once(readAndRemember);
}

export function staleHosts({ hosts }: LoadedFacts, context: Pick<OpsContext, 'settings' | 'nowMs'>): KnownHost[] {
  return hosts.filter(({ atMs }) => context.nowMs - atMs > context.settings.facts.max_age);
}

export interface PartByHost<Name extends PartName> {
  hosts: (KnownHost & { value: Parts[Name] })[];
  failures: FactsFailure[];
}

/** One part of every host that has it. Give findings the host as their scope, and pass the failures on. */
export function partOf<Name extends PartName>(loaded: LoadedFacts, name: Name): PartByHost<Name> {
  const part: PartByHost<Name> = { hosts: [], failures: [...loaded.failures] };
  const failedHosts = new Set(loaded.failures.map(({ scope }) => scope));
  for (const one of loaded.hosts) {
    const parts: Partial<Parts> = one.facts;
    const value = parts[name];
    const reason = one.facts.failed[name];
    if (value !== undefined) part.hosts.push({ ...one, value });
    if (reason !== undefined && !failedHosts.has(one.host))
      part.failures.push({ scope: one.host, message: `${one.host} could not collect its ${name}. ${reason}` });
  }
  return part;
}
