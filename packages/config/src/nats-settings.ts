import { isName, MeshError, NAME_RULE } from '@agent-cpr/protocol';
import { expandPath, type Variables } from './paths.ts';
import type { FileConfig } from './schema.ts';
import { parseServerUrl, SERVER_RULE, type ServerUrl } from './server-url.ts';
import type { ConfigFlags, NatsSettings } from './types.ts';

export const DEFAULT_SERVER = 'nats://127.0.0.1:4222';

type Login = Pick<NatsSettings, 'sender' | 'creds' | 'nkey' | 'seed' | 'user' | 'password' | 'token'>;

export function hasLogin({ creds, nkey, seed, user, token }: Partial<NatsSettings>): boolean {
  return Boolean(creds ?? nkey ?? seed ?? user ?? token);
}

export function natsSettingsFrom(
  file: FileConfig['nats'],
  folder: string,
  flags: ConfigFlags,
  env: Variables,
): { nats: NatsSettings; isLoginGiven: boolean } {
  const fromFile = (path: string | undefined): string | undefined => path && expandPath(path, folder, env);
  const fromEnv = (name: string): string | undefined => (env[name] ? expandPath(env[name], '.', env) : undefined);
  const given = flags.nats ?? (env.NATS_URL || undefined);
  const urls = given === undefined ? (file.servers ?? []) : given.split(',');
  const servers = (urls.length > 0 ? urls : [DEFAULT_SERVER]).map((url) => {
    const server = parseServerUrl(url);
    if (!server)
      throw new MeshError('usage', `${flags.nats === undefined ? 'NATS_URL' : '--nats'} must be ${SERVER_RULE}.`, {
        nextStep: 'Separate several with commas.',
      });
    return server;
  });

  const inUrl = loginIn(servers);
  const inEnv: Login = {
    creds: fromEnv('NATS_CREDS'),
    nkey: fromEnv('NATS_NKEY'),
    seed: env.NATS_SEED || undefined,
    user: env.NATS_USER || undefined,
    password: env.NATS_PASSWORD || undefined,
    token: env.NATS_TOKEN || undefined,
  };
  const inFile: Login = { creds: fromFile(file.creds), nkey: fromFile(file.nkey), user: file.user, token: file.token };
  // A login is taken whole from one place: the file's key must not ride along with the environment's user.
  const candidates = flags.nats ? [inUrl, inEnv, inFile] : given ? [inEnv, inUrl, inFile] : [inEnv, inFile, inUrl];
  const login = candidates.find(hasLogin) ?? inFile;

  const sender = flags.as ?? (env.CPR_AS || undefined) ?? (login === inEnv ? undefined : file.sender);
  if (sender !== undefined && !isName(sender))
    throw new MeshError('usage', `The sender (--as or CPR_AS) must be a name: ${NAME_RULE}.`);
  const nats = {
    servers: servers.map(({ url }) => url),
    ...login,
    password: login.password ?? (login === inFile ? (inEnv.password ?? file.password) : undefined),
    sender,
    ca: env.NATS_CA?.startsWith('-----BEGIN ') ? env.NATS_CA : (fromEnv('NATS_CA') ?? fromFile(file.ca)),
    cert: fromEnv('NATS_CERT') ?? fromFile(file.cert),
    key: fromEnv('NATS_KEY') ?? fromFile(file.key),
  };
  return { nats, isLoginGiven: login !== inFile };
}

function loginIn(servers: readonly ServerUrl[]): Login {
  const { user, password } = servers.find((server) => server.user) ?? {};
  return password ? { user, password } : { token: user };
}
