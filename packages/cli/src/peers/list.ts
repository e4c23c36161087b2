import type { MeshPeer } from '@agent-cpr/client';
import type { RemotePeer } from '@agent-cpr/peers';
import { counted, exitStatusOf } from '@agent-cpr/protocol';
import type { Command } from 'commander';
import { asMeshError } from '../errors.ts';
import { nextStepLines, raiseExitStatus, report } from '../output.ts';
import { oneLine, type Style } from '../style.ts';
import { relativeTime } from '../times.ts';
import { openSession } from './session.ts';

const LOOK_MS = 10_000;

interface Entry {
  name: string;
  kind: 'mesh' | 'remote';
  /** A remote peer is not contacted for this list. */
  state: MeshPeer['state'] | 'unknown';
  address: string;
  auth: 'mesh login' | 'token' | 'none';
  last_contact: string | null;
  pending: number;
  description?: string;
  problem?: string;
  /** A mesh peer's A2A endpoint. */
  url?: string;
}

export async function peers(command: Command): Promise<void> {
  const { config, globals, mesh, remote } = await openSession(command);
  const [members, outsiders] = await Promise.all([
    mesh.list({ timeoutMs: globals.timeout ?? LOOK_MS }).catch(asMeshError),
    remote.list(),
  ]);
  const [known, error] = Array.isArray(members) ? [members, undefined] : [[], members];
  if (error) raiseExitStatus(exitStatusOf(error.code));
  const entries = [...known.map(meshEntry), ...outsiders.peers.map(remoteEntry)];
  const own = known.find(({ name }) => name === config.name);
  const self = { name: config.name, state: own?.state ?? null, url: own?.url ?? null };
  const { problems } = outsiders;
  report(globals, { ok: !error, self, peers: entries, problems, error: error?.toBody() }, (style) => [
    ...(own ? [`This agent is ${own.name}. ${endpointLine(own)}`, ''] : []),
    // No columns: a chat has narrow lines, and letters of many widths.
    ...entries.flatMap((entry) => entryLines(entry, style)),
    ...(entries.length === 0 && !error ? ['There are no peers yet. `cpr invite NAME` adds one to the mesh.'] : []),
    ...problems.map((problem) => style.yellow(oneLine(problem))),
    ...(error ? [style.red(`The peers on the mesh are not known. ${oneLine(error.message)}`)] : []),
    ...nextStepLines(error?.nextStep, globals, style),
  ]);
}

function meshEntry({ name, state, seen_at, pending, description, problem, url }: MeshPeer): Entry {
  const address = `mesh.mail.${name}`;
  return {
    name,
    kind: 'mesh',
    state,
    address,
    auth: 'mesh login',
    last_contact: seen_at,
    pending,
    description,
    problem,
    url,
  };
}

function remoteEntry({ name, url, has_auth, last_contact, pending, description }: RemotePeer): Entry {
  const auth = has_auth ? 'token' : 'none';
  return { name, kind: 'remote', state: 'unknown', address: url, auth, last_contact, pending, description };
}

function endpointLine({ state, url }: MeshPeer): string {
  if (state !== 'up') return 'Its bridge is not running, so it has no A2A endpoint.';
  return url ? `Its A2A endpoint is ${oneLine(url)}` : 'It has no A2A endpoint.';
}

function entryLines(entry: Entry, style: Style): string[] {
  const { name, state, address, url, auth, last_contact, pending, description, problem } = entry;
  const standing = {
    up: problem ? style.yellow('not ready') : style.green('up'),
    down: style.red('down'),
    unseen: style.yellow('not seen yet'),
    unknown: 'remote',
  }[state];
  const contact = last_contact ? relativeTime(last_contact, Date.now()) : 'never';
  const details = [
    description,
    state === 'up' ? problem : undefined,
    `address: ${entry.kind === 'mesh' ? `the mesh${url ? `, and ${url}` : ''}` : address}`,
    `auth: ${auth}; last contact: ${contact}`,
  ];
  return [
    `${style.bold(oneLine(name))}: ${standing}, ${counted(pending, 'pending task')}`,
    ...details.flatMap((line) => (line ? `  ${oneLine(line)}` : [])),
  ];
}
