import { existsSync } from 'node:fs';
import { rename } from 'node:fs/promises';
import { join } from 'node:path';
import { connectBus } from '@agent-cpr/bus';
import {
  membersOf,
  meshFiles,
  readUserKey,
  type Config,
  type ConfigFlags,
  type Identity,
  type Mesh,
  type MeshFiles,
} from '@agent-cpr/config';
import { makePrivateFolder, writeAtomically } from '@agent-cpr/files';
import { pollUntil } from '@agent-cpr/proc';
import { likelyMeant, MeshError } from '@agent-cpr/protocol';
import { homeUrls } from './addresses.ts';
import { ConfigEdit } from './config-edit.ts';
import { mayEdit, savedConfig } from './host-config.ts';
import { requireName } from './invite.ts';
import { standbyOf } from './job-roles.ts';
import type { Verdict } from './probe.ts';
import { reloadAndTry, reloadDaemon, reloadServer } from './reload.ts';
import { serversToUpdate, type StaleServer } from './stale-servers.ts';
import { requireMesh, saveMesh, serverConfigOf, withMeshLock } from './store.ts';

const CUT_WAIT_MS = 5000;

export interface RevokeOptions extends Pick<ConfigFlags, 'config'> {
  timeoutMs?: number;
}

export interface Revoked {
  name: string;
  /** False when it had been revoked before. */
  changed: boolean;
  /** Whether every server was seen to refuse the key. */
  verified: boolean;
  /** Empty when the key is not on this host, so that it could not be tried. */
  logins: Verdict[];
  to_update: StaleServer[];
  notes: string[];
}

/** Takes an identity out of the mesh, and tries its key on every server. A second time, it only checks. */
export async function revoke(name: string, options: RevokeOptions): Promise<Revoked> {
  requireName(name);
  const files = meshFiles(await savedConfig(options));
  await requireMesh(files);
  return withMeshLock(files, async () => {
    const config = await savedConfig(options);
    const earlier = await requireMesh(files);
    const target = chooseTarget(earlier, name);
    const edit = await ConfigEdit.open(config.paths.configFile);
    const notes = mayEdit(edit, earlier) && !target.revoked_at ? await forget(edit, config, name) : [];
    const standby = standbyOf(earlier, name);
    const revoked_at = target.revoked_at ?? new Date().toISOString();
    const identities = earlier.identities.map((one) =>
      one === target || one === standby ? { ...one, revoked_at } : one,
    );
    const servers = earlier.servers.map((server) => (server.host === name ? { ...server, host: undefined } : server));
    const mesh = await saveMesh(config, { ...earlier, identities, servers });
    if (standby) {
      await retireKey(files, standby);
      notes.push(`Its orchestrator, ${standby.name}, was revoked with it.`);
    }
    const nkey = await retireKey(files, target);
    const logins = await cutOff(config, mesh, nkey, options.timeoutMs);
    await edit.save();
    if (!target.revoked_at) await reloadDaemon(config);

    const untried = homeUrls(mesh).map((server): Verdict => ({ server, login: 'unreachable' }));
    return {
      name,
      changed: !target.revoked_at,
      verified: logins.length > 0 && logins.every(({ login }) => login === 'refused'),
      logins,
      to_update: serversToUpdate(files, mesh, nkey ? logins : untried, 'refused'),
      notes: [...notes, ...notesOn(earlier, name)],
    };
  });
}

function chooseTarget(mesh: Mesh, name: string): Identity {
  const members = membersOf(mesh);
  const target = members.find((one) => one.name === name) ?? mesh.identities.findLast((one) => one.name === name);
  if (!target) {
    const meant = likelyMeant(
      name,
      members.map((member) => member.name),
    );
    throw new MeshError('not_found', `The mesh has no identity named ${name}.`, {
      nextStep: meant ? `Did you mean ${meant}?` : 'mesh.json, beside the config, lists them.',
    });
  }
  const operators = members.filter(({ roles }) => roles.includes('operator'));
  if (operators.length === 1 && operators[0] === target)
    throw new MeshError('forbidden', `${name} is the last operator, so it was not revoked.`, {
      nextStep: 'Add another first, with `cpr invite NAME --role operator`.',
    });
  return target;
}

async function forget(edit: ConfigEdit, config: Config, name: string): Promise<string[]> {
  const blocks = ['allow', 'peers'].filter((block) => edit.remove([block, name]));
  const notes = blocks.length > 0 ? [`It was removed from ${blocks.join(' and ')} in ${edit.path}.`] : [];
  if (config.operator?.nkey === meshFiles(config).key(name) && edit.remove(['operator']))
    notes.push("That was this host's operator, so commands now go as its agent. --as NAME picks another key.");
  if (notes.length === 0) return [];
  // What is removed may be hand-written, such as a peer's SSH route.
  const copy = `${edit.path}.before-revoke-${Date.now()}`;
  await writeAtomically(copy, edit.original ?? '');
  return [...notes, `The config from before is kept as ${copy}.`];
}

/** Moves the key to where only a later check finds it. Undefined when this host does not have it. */
async function retireKey(files: MeshFiles, { name, public_key }: Identity): Promise<string | undefined> {
  const folder = join(files.keysFolder, 'revoked');
  const retired = join(folder, `${name}.${public_key.slice(0, 12)}.nk`);
  for (const path of [files.key(name), files.practiceKey(name)]) {
    if ((await readUserKey(path))?.publicKey !== public_key) continue;
    await makePrivateFolder(folder);
    await rename(path, retired);
  }
  return existsSync(retired) ? retired : undefined;
}

/** Reloads this host's server while the key is logged in, to see that an open connection ends too. */
async function cutOff(config: Config, mesh: Mesh, nkey: string | undefined, timeoutMs?: number): Promise<Verdict[]> {
  if (!nkey) {
    await reloadServer(serverConfigOf(config, mesh.made_by));
    return [];
  }
  const login = { servers: homeUrls(mesh).slice(0, 1), nkey, ca: mesh.tls ? meshFiles(config).ca : undefined };
  const held = await connectBus(login, { label: 'cpr revoke', timeoutMs }).catch(() => undefined);
  try {
    const logins = await reloadAndTry(config, mesh, { nkey, wanted: 'refused', timeoutMs });
    if (held && logins[0]?.login === 'refused' && !(await pollUntil(() => held.isClosed(), CUT_WAIT_MS)))
      logins[0].login = 'accepted';
    return logins;
  } finally {
    await held?.close();
  }
}

function notesOn({ servers, guest }: Mesh, name: string): string[] {
  const server = servers.find(({ host }) => host === name);
  return [
    ...(server
      ? [
          `Its host still has the certificate of the server ${server.address}, which opens the cluster's routes. docs/cluster.md shows how to replace the authority.`,
        ]
      : []),
    ...(guest ? ['Guests are on, so without its key it can still do what any guest may.'] : []),
  ];
}
