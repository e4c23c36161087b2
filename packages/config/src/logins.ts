import { existsSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { readText } from '@agent-cpr/files';
import { COMMAND_NAMES, commandsOf, isName, UNPROVEN } from '@agent-cpr/protocol';
import { meshFiles, type MeshFiles } from './mesh-files.ts';
import { membersOf, readMesh, type Mesh } from './mesh-record.ts';
import { hasLogin, natsSettingsFrom } from './nats-settings.ts';
import { readUserKey } from './nkey.ts';
import { expandPath, type Paths, type Variables } from './paths.ts';
import type { FileConfig } from './schema.ts';
import type { Config, ConfigFlags, NatsSettings } from './types.ts';

export const OPERATOR = 'operator';
export const ORCHESTRATOR = 'orchestrator';

type Logins = Pick<Config, 'nats' | 'operator' | 'allow'>;

interface Sources {
  file: FileConfig;
  name: string;
  paths: Paths;
  flags: ConfigFlags;
  env: Variables;
}

/** How `cpr` and the library log in: as the operator where this host has one, else as its agent. */
export function callerSettings({ nats, operator }: Pick<Config, 'nats' | 'operator'>): NatsSettings {
  return operator ?? nats;
}

/** Who the daemon is, and who `cpr` is. A login in the environment or in a URL is that of both. */
export async function loginsFrom(sources: Sources): Promise<Logins> {
  const { file, flags, env } = sources;
  const files = meshFiles(sources);
  const { nats, isLoginGiven } = natsSettingsFrom(file.nats, files.folder, flags, env);
  if (isLoginGiven) {
    const given = await withOwnersName(nats, files);
    const sender = given.sender ?? (flags.service === ORCHESTRATOR ? ORCHESTRATOR : undefined);
    return { nats: { ...given, sender }, allow: file.allow };
  }

  const logins = (await loginsOfUp(sources, nats, files)) ?? {
    nats,
    operator: loginIn(file.operator, nats, files.folder, env),
    allow: file.allow,
  };
  const isSenderGiven = flags.as !== undefined || Boolean(env.CPR_AS);
  if (flags.service) return { ...logins, nats: serviceLogin(sources, logins, isSenderGiven ? nats.sender : undefined) };
  if (!isSenderGiven) return logins;
  const sender = nats.sender ?? '';
  const nkey = [files.key(sender), files.practiceKey(sender)].find((path) => existsSync(path));
  const caller = nkey ? { ...placeOf(logins.nats), nkey } : callerSettings(logins);
  return { ...logins, operator: { ...caller, sender, isSenderGuessed: false } };
}

function placeOf({ servers, ca, cert, key }: NatsSettings): NatsSettings {
  return { servers, ca, cert, key };
}

/** The key that --as or the --name of a worker or a bridge picks, else the orchestrator's own, else the daemon's login. */
function serviceLogin(sources: Sources, { nats, operator }: Logins, givenSender: string | undefined): NatsSettings {
  const { file, flags, env } = sources;
  const files = meshFiles(sources);
  // The keys that `cpr up` left behind are not for the user's own server.
  const areKeysInUse =
    !existsSync(files.record) || [nats, operator].some((login) => dirname(login?.nkey ?? '') === files.keysFolder);
  const keyOf = (sender: string | undefined): NatsSettings | undefined =>
    sender !== undefined && areKeysInUse && existsSync(files.key(sender))
      ? { ...placeOf(nats), nkey: files.key(sender), sender }
      : undefined;
  if (flags.service !== ORCHESTRATOR)
    return keyOf(givenSender ?? flags.name) ?? { ...nats, sender: givenSender ?? nats.sender };

  const block = file.orchestrator;
  const own = block && hasLogin(block) ? loginIn(block, nats, files.folder, env) : keyOf(ORCHESTRATOR);
  const sender = givenSender ?? block?.sender ?? (own ?? nats).sender ?? ORCHESTRATOR;
  return keyOf(givenSender) ?? { ...(own ?? nats), sender, isSenderGuessed: false };
}

function loginIn(
  block: FileConfig['operator'],
  nats: NatsSettings,
  folder: string,
  env: Variables,
): NatsSettings | undefined {
  if (!block) return undefined;
  const { sender, creds, nkey, user, password, token } = block;
  if (!hasLogin(block)) return { ...nats, sender: sender ?? nats.sender };
  const path = (typed: string | undefined): string | undefined => typed && expandPath(typed, folder, env);
  return { ...placeOf(nats), sender, user, password, token, creds: path(creds), nkey: path(nkey) };
}

/** A key sends as the identity that it belongs to, or else as its file is named. */
async function withOwnersName(nats: NatsSettings, files: MeshFiles): Promise<NatsSettings> {
  if (nats.sender !== undefined || nats.nkey === undefined || nats.creds !== undefined) return nats;
  const mesh = await meshIfSound(files);
  const key = mesh && (await readUserKey(nats.nkey).catch(() => undefined));
  const owner = mesh?.identities.find(({ public_key }) => public_key === key?.publicKey);
  if (owner) return { ...nats, sender: owner.name };
  const stem = basename(nats.nkey, '.nk');
  return nats.nkey.endsWith('.nk') && isName(stem) ? { ...nats, sender: stem, isSenderGuessed: true } : nats;
}

/** `cpr up` leaves a user's config alone, so the keys of a mesh that it made are found by the server's address. */
async function loginsOfUp(sources: Sources, nats: NatsSettings, files: MeshFiles): Promise<Logins | undefined> {
  const { file, name, env } = sources;
  const [server, ...others] = nats.servers;
  const port = /^nats:\/\/(?:127\.0\.0\.1|localhost):(\d+)$/.exec(server ?? '')?.[1];
  if (!port || others.length > 0 || file.operator?.nkey) return undefined;
  const mesh = await meshIfSound(files);
  if (mesh?.made_by !== 'up' || mesh.servers[0]?.port !== Number(port)) return undefined;

  const pid = Number((await readText(files.pidFile, 64).catch(() => undefined))?.text);
  const isRunning = pid > 0 && existsSync(`/proc/${pid}`);
  // Otherwise the address may be that of the user's own server, whose logins and callers must stay as they are.
  if (!isRunning && (!env.CPR_HOME || hasLogin(nats) || file.operator)) return undefined;
  const loginOf = (sender: string): NatsSettings | undefined =>
    existsSync(files.key(sender))
      ? { servers: nats.servers, nkey: files.key(sender), sender, isSenderGuessed: true }
      : undefined;
  return { nats: loginOf(name) ?? nats, operator: loginOf(OPERATOR), allow: file.allow ?? allowIn(mesh) };
}

function allowIn(mesh: Mesh): Config['allow'] {
  return Object.fromEntries(
    [...membersOf(mesh), { name: UNPROVEN, roles: ['guest'] as const }].map(({ name, roles }) => {
      const commands = commandsOf(roles);
      if (commands === 'all') return [name, [...COMMAND_NAMES, 'jobs', 'own-jobs']];
      return [name, commands === 'recovery' ? [...COMMAND_NAMES] : commands];
    }),
  );
}

/** A rescue must not fail over a damaged record. The commands that change the mesh report it. */
async function meshIfSound({ record }: MeshFiles): Promise<Mesh | undefined> {
  return existsSync(record) ? readMesh(record).catch(() => undefined) : undefined;
}
