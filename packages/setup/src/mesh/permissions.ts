import { join } from 'node:path';
import { deniedOf } from '@agent-cpr/bus';
import { calls, jobSubjects, VERBS, type Verb } from '@agent-cpr/calls';
import { callerSettings, meshFiles, readMesh, type Config, type ConfigFlags } from '@agent-cpr/config';
import { writeAtomically } from '@agent-cpr/files';
import { pollUntil } from '@agent-cpr/proc';
import { MeshError } from '@agent-cpr/protocol';
import { savedConfig } from './host-config.ts';
import { reloadServer } from './reload.ts';
import { readServerConfig, withCurrentPermissions } from './server-config.ts';
import { memberFolder, serverConfigOf, withMeshLock } from './store.ts';

const RELOAD_WAIT_MS = 10_000;

export interface PermissionsUpdate {
  server_config: string;
  /** Whether that file lacked anything. */
  changed: boolean;
  /** Whether its server runs, and was told to reload. */
  reloaded: boolean;
  /** Whether the server was then seen to grant this host's login the calls of this version. Null when that cannot be tried. */
  verified: boolean | null;
  /** The cluster's other servers, each of which needs the same. */
  other_servers: string[];
}

/** The config that cpr wrote for this host's server, if there is one. */
export async function ownServerConfig(
  config: Pick<Config, 'paths'>,
): Promise<{ file: string; text: string } | undefined> {
  const files = meshFiles(config);
  const mesh = await readMesh(files.record).catch(() => undefined);
  for (const file of new Set([files.serverConfig, serverConfigOf(config, mesh?.made_by ?? 'init')])) {
    const text = await readServerConfig(file).catch(() => undefined);
    if (text !== undefined) return { file, text };
  }
  return undefined;
}

/** Gives each identity in this host's server config what its roles have in this version, and has the server reload. */
export async function refreshPermissions(config: Config): Promise<Omit<PermissionsUpdate, 'verified'> | undefined> {
  const own = await ownServerConfig(config);
  if (!own) return undefined;
  const files = meshFiles(config);
  return withMeshLock(files, async () => {
    const others = (await readMesh(files.record).catch(() => undefined))?.servers.slice(1) ?? [];
    for (const server of others) await rewrite(join(memberFolder(files, server), 'nats-server.conf'));
    const changed = await rewrite(own.file);
    // Also when nothing changed: an earlier reload may have been missed.
    const reloaded = await reloadServer(own.file);
    return { server_config: own.file, changed, reloaded, other_servers: others.map(({ address }) => address) };
  });
}

async function rewrite(file: string): Promise<boolean> {
  const text = (await readServerConfig(file)) ?? '';
  const current = withCurrentPermissions(text);
  if (current !== text) await writeAtomically(file, current);
  return current !== text;
}

export async function updatePermissions(flags: ConfigFlags & { timeoutMs?: number }): Promise<PermissionsUpdate> {
  const { timeoutMs = RELOAD_WAIT_MS } = flags;
  const config = await savedConfig(flags);
  const update = await refreshPermissions(config);
  if (!update)
    throw new MeshError('config', 'This host has no NATS server config that cpr wrote. Nothing was changed.', {
      nextStep: "Run this on the server's host. For a server of your own, see `cpr init --print-permissions`.",
    });
  let refused: Verb[] | undefined;
  const isSettled = async (): Promise<boolean> => {
    refused = await refusedReads(config, timeoutMs).catch(() => undefined);
    return !refused?.length;
  };
  if (update.reloaded) await pollUntil(isSettled, timeoutMs, 100);
  return { ...update, verified: refused ? refused.length === 0 : null };
}

/**
 * The reading calls that the running server refuses to a login that may call `status`, and so should have them all.
 * Undefined for any other login. Sent with no reply subject, none of them is carried out.
 */
export async function refusedReads(config: Config, timeoutMs: number): Promise<Verb[] | undefined> {
  const login = callerSettings(config);
  const { sender } = login;
  if (sender === undefined) return undefined;
  const rights = VERBS.filter((verb) => calls[verb].access === 'read').map((verb) => ({
    verb,
    subject: jobSubjects.call(verb, sender),
    body: '{}',
  }));
  const refused = (await deniedOf(login, rights, { label: 'cpr permissions check', timeoutMs })).map(
    ({ verb }) => verb,
  );
  return refused.includes('status') ? undefined : refused;
}
