import { permissionsOf } from '@agent-cpr/calls';
import { MESH_BYTES_MAX, type Mesh, type MeshServer } from '@agent-cpr/config';
import { readText, writeAtomically } from '@agent-cpr/files';
import { isRecord, MeshError, parseJson, ROLE_NAMES, type Role } from '@agent-cpr/protocol';
import { hostAndPort, routePort } from './addresses.ts';

const BEGIN = '# BEGIN agent-cpr. cpr rewrites this block; put your own settings below it.';
const END = '# END agent-cpr';
const BLOCK = /^# BEGIN agent-cpr\b[^]*^# END agent-cpr\b/m;
const GUEST_LABEL = 'without credentials';
/** A user's entry, under the comment that gives its name and roles. */
const USER = /^([ \t]*# (.+)\r?\n[ \t]*)(\{.*\})/gm;
const CONFIG_BYTES_MAX = 4 * MESH_BYTES_MAX;

/** With this, a write that was acknowledged survives a power cut. */
export const SYNC_ALWAYS = 'sync_interval: always';

/**
 * Left to itself, the server allows three quarters of the disk that is free at its start, and leaves out each stream
 * whose size limit that does not cover. This reserves nothing on the disk.
 */
const STORE_LIMIT = 'max_file_store: 8G';
const JETSTREAM = /^jetstream \{ store_dir: "(?:[^"\\]|\\.)*"(?:, (.*))? \}/m;

export function storeSettings(syncsAlways: boolean): string[] {
  return syncsAlways ? [STORE_LIMIT, SYNC_ALWAYS] : [STORE_LIMIT];
}

export function storeSettingsIn(text: string): string[] {
  return JETSTREAM.exec(text)?.[1]?.split(', ') ?? [];
}

/** Where clients reach the server of a config that cpr wrote. */
export function listenAddressIn(text: string): { host: string; port: number } | undefined {
  const [, host, port] = /^listen: "\[?(.+?)\]?:(\d+)"/m.exec(text) ?? [];
  return host ? { host, port: Number(port) } : undefined;
}

export interface ServerPaths {
  pidFile: string;
  storeFolder: string;
  ca: string;
  cert: string;
  key: string;
}

const quote = (value: unknown): string => JSON.stringify(value);

export function renderServerConfig(
  mesh: Mesh,
  server: MeshServer,
  paths: ServerPaths,
  store: string[] = storeSettings(false),
): string {
  const users = [
    ...mesh.identities
      .filter(({ revoked_at }) => !revoked_at)
      .map(({ name, roles, public_key }) => ({
        label: `${name}: ${roles.join(', ')}`,
        entry: { nkey: public_key, permissions: permissionsOf(name, roles) },
      })),
    ...(mesh.guest
      ? [{ label: GUEST_LABEL, entry: { user: 'guest', permissions: permissionsOf('guest', ['guest']) } }]
      : []),
  ];
  const certificate = `cert_file: ${quote(paths.cert)}, key_file: ${quote(paths.key)}, timeout: 10`;
  const routes = mesh.servers
    .filter(({ name }) => name !== server.name)
    .map((other) => `nats://${hostAndPort(other.address, routePort(other))}`);
  const cluster = [
    '# Routes bypass permissions, so each side must show a certificate from the mesh, which only servers get.',
    'cluster {',
    `  name: ${quote(`cpr-${mesh.id}`)}`,
    `  listen: ${quote(hostAndPort(server.listen, routePort(server)))}`,
    `  advertise: ${quote(hostAndPort(server.address, routePort(server)))}`,
    '  no_advertise: true',
    `  tls { ${certificate}, ca_file: ${quote(paths.ca)}, verify: true }`,
    `  routes: ${quote(routes)}`,
    '}',
  ];
  return [
    BEGIN,
    `server_name: ${quote(server.name)}`,
    `listen: ${quote(hostAndPort(server.listen, server.port))}`,
    `pid_file: ${quote(paths.pidFile)}`,
    `jetstream { store_dir: ${[quote(paths.storeFolder), ...store].join(', ')} }`,
    '# A host that has gone silent gets its share of the messages until it is dropped.',
    'ping_interval: "10s"',
    'ping_max: 3',
    ...(mesh.tls ? [`tls { ${certificate} }`] : []),
    ...(routes.length > 0 ? cluster : []),
    ...(mesh.guest ? ['no_auth_user: guest'] : []),
    'authorization {',
    '  timeout: 10',
    '  users: [',
    ...users.flatMap(({ label, entry }) => [`    # ${label}`, `    ${quote(entry)}`]),
    '  ]',
    '}',
    END,
  ].join('\n');
}

/**
 * A server config with each user's permissions as this version gives them to its roles. It needs no record of the mesh,
 * which only the first host has. A user with a role that is not known here is left as it is.
 */
export function withCurrentPermissions(text: string): string {
  const isRole = (word: string): word is Role => ROLE_NAMES.some((role) => role === word);
  const renewed = (whole: string, head: string, label: string, json: string): string => {
    const [name = '', ...roles] = label === GUEST_LABEL ? ['guest', 'guest'] : label.split(/[:,] /);
    const entry = parseJson(json);
    if (!isRecord(entry) || roles.length === 0 || !roles.every(isRole)) return whole;
    return head + quote({ ...entry, permissions: permissionsOf(name, roles) });
  };
  return text.replace(BLOCK, (block) => block.replace(USER, renewed));
}

/** The file's text, or undefined when there is none. Throws when it is not one that cpr wrote. */
export async function readServerConfig(path: string): Promise<string | undefined> {
  const text = (await readText(path, CONFIG_BYTES_MAX))?.text;
  if (text === undefined || BLOCK.test(text)) return text;
  throw new MeshError('config', `${path} has no block that cpr wrote, so it is left as it is.`, {
    nextStep: 'Move it away. To keep your own server, see `cpr init --print-permissions`.',
  });
}

/** Replaces cpr's block, and keeps what surrounds it. */
export async function writeServerConfig(path: string, block: string): Promise<void> {
  const old = await readServerConfig(path);
  const text = old?.replace(BLOCK, () => block) ?? `${block}\n`;
  if (text !== old) await writeAtomically(path, text);
}
