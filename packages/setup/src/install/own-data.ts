import { X509Certificate } from 'node:crypto';
import { existsSync } from 'node:fs';
import { lstat, readdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { meshFiles, ORCHESTRATOR, readMesh, readUserKey, type Config, type Paths } from '@agent-cpr/config';
import { loadOpsSettings } from '@agent-cpr/ops';
import { readPem } from '../mesh/certificates.ts';
import { readMembership } from '../mesh/invitation.ts';
import { ownServerConfig } from '../mesh/permissions.ts';
import { readServerConfig } from '../mesh/server-config.ts';
import { gatesHere, settingsOfGate } from '../ops/gates.ts';
import { isPresent } from './unit-files.ts';

// --config and CPR_HOME may name a folder that others use too, where `keys` or `state` need not be ours.
// There, a name is not enough: each thing must show by its content that agent-cpr made it or reads it.

const BESIDE_CONFIG = [
  ...['keys', 'tls', 'servers', 'gates', 'ops.yaml', '.env', 'mesh.json', 'joined.json'],
  ...['nats-server.conf', 'nats-server.conf.from-up'],
];
/** Each folder of the state, and a file in it that shows it to be ours. */
const STATE_SIGNS: Record<string, string[]> = {
  worker: ['running.json', 'journal.jsonl'],
  bridge: ['turns-taken.txt'],
  orchestrator: ['outbox.json'],
  web: ['running.json'],
  up: ['cpr', 'nats', 'worker'],
  ...{ nats: [], ops: [], gates: [], output: [], posts: [], reports: [], 'a2a-logs': [] },
  ...{ undone: [], 'before-plugin-move': [] },
};
const AGENT_SIGNS = ['events.jsonl', 'ledger.json', 'leader.json', 'last-good'];
const STATE_FILES = ['halted.json', 'adoption.lock', 'bin/nats-server'];
const CACHE_FILES = ['fleet.json', 'bin/nats-server'];

/**
 * The files and folders of ours under these paths. `config` is undefined when the file does not load.
 * The config and the mesh's record come last, since they prove the rest to a purge that is run again.
 */
export async function ownData(paths: Paths, usual: Paths, config: Config | undefined): Promise<string[]> {
  const folder = dirname(paths.configFile);
  const found = [
    ...(paths.cacheDir === usual.cacheDir ? [paths.cacheDir] : await privateFilesIn(paths.cacheDir, CACHE_FILES)),
    ...(paths.stateDir === usual.stateDir ? [paths.stateDir] : await provenState(paths)),
    ...(folder === dirname(usual.configFile)
      ? [...BESIDE_CONFIG.map((name) => join(folder, name)), paths.configFile]
      : await provenBesideConfig(paths, config)),
  ];
  return those([...new Set(found)], isPresent);
}

export async function entriesIn(folder: string): Promise<string[]> {
  return (await readdir(folder).catch(() => [])).sort().map((name) => join(folder, name));
}

/** The paths for which the test neither throws nor gives a falsy answer. */
async function those(paths: string[], test: (path: string) => Promise<unknown>): Promise<string[]> {
  const answers = await Promise.all(paths.map((path) => test(path).catch(() => undefined)));
  return paths.filter((_, index) => answers[index]);
}

/** Every folder of ours is made for its owner alone. */
async function isPrivateFolder(path: string): Promise<boolean> {
  const stats = await lstat(path);
  return stats.isDirectory() && (stats.mode & 0o077) === 0;
}

function privateFilesIn(folder: string, names: string[]): Promise<string[]> {
  return those(
    names.map((name) => join(folder, name)),
    async (path) => (await isPresent(path)) && isPrivateFolder(dirname(path)),
  );
}

async function provenState(paths: Paths): Promise<string[]> {
  const { stateDir } = paths;
  const inState = (name: string): string => join(stateDir, name);
  const shows = (folder: string, signs: string[] = []): boolean => signs.some((sign) => existsSync(join(folder, sign)));
  const agents = await those(await entriesIn(inState('agents')), isPrivateFolder);
  const folders = await those(Object.keys(STATE_SIGNS).map(inState), isPrivateFolder);
  const hasServer = (await ownServerConfig({ paths })) !== undefined;
  const proven = [
    ...agents.filter((folder) => shows(folder, AGENT_SIGNS)),
    ...Object.entries(STATE_SIGNS)
      .filter(([name, signs]) => (name === 'nats' ? hasServer : shows(inState(name), signs)))
      .map(([name]) => inState(name))
      .filter((folder) => folders.includes(folder)),
  ];
  if (proven.length === 0) return [];
  const known = [...folders, ...['agents', 'bin', ...STATE_FILES].map(inState)];
  const isShared = (await entriesIn(stateDir)).some((entry) => !known.includes(entry));
  return [...(await privateFilesIn(stateDir, STATE_FILES)), ...(isShared ? proven : [...agents, ...folders])];
}

async function provenBesideConfig(paths: Paths, config: Config | undefined): Promise<string[]> {
  const files = meshFiles({ paths });
  const certificates = await those(await entriesIn(files.tlsFolder), async (path) =>
    /^CN=agent-cpr [\w-]+$/.test(new X509Certificate(await readPem(path)).issuer),
  );
  const gates = config ? await those(await gatesHere(config), (name) => settingsOfGate(config, name)) : [];
  return [
    ...(await provenKeys(paths, config, gates)),
    ...certificates.flatMap((path) => [path.replace(/\.pem$/, '.key'), path]),
    ...gates.map((name) => join(files.folder, 'gates', `${name}.yaml`)),
    ...(config ? await those([join(files.folder, 'ops.yaml')], (path) => loadOpsSettings(config, path, {})) : []),
    ...(await those(await entriesIn(join(files.folder, 'servers')), (path) =>
      readServerConfig(join(path, 'nats-server.conf')),
    )),
    ...(await those([files.serverConfig, `${files.serverConfig}.from-up`], readServerConfig)),
    ...(await those([files.record], readMesh)),
    ...(await those([files.membership], readMembership)),
    ...(config ? [paths.configFile] : []),
  ];
}

/** The mesh's record lists the keys that were made here. On a host that joined, they are those that its services use. */
async function provenKeys(paths: Paths, config: Config | undefined, gates: string[]): Promise<string[]> {
  const files = meshFiles({ paths });
  const inKeys = (name: string): Promise<string[]> => entriesIn(join(files.keysFolder, name));
  const runKeys = await inKeys('runs');
  const keys = [...(await inKeys('')), ...(await inKeys('practice')), ...(await inKeys('revoked')), ...runKeys];
  const made = (await readMesh(files.record).catch(() => undefined))?.identities ?? [];
  const hasJoined = (await those([files.membership], readMembership)).length > 0;
  const names = [ORCHESTRATOR, ...gates];
  const used = hasJoined
    ? [config?.nats.nkey, config?.operator?.nkey, ...names.map((name) => files.key(name)), ...runKeys]
    : [];
  return those(keys, async (path) => {
    const key = await readUserKey(path);
    return key && (used.includes(path) || made.some(({ public_key }) => public_key === key.publicKey));
  });
}
