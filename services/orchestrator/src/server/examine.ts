import { connectBus } from '@agent-cpr/bus';
import { meshFiles, type Config } from '@agent-cpr/config';
import { readText } from '@agent-cpr/files';
import { sleep } from '@agent-cpr/proc';
import { TimeoutError } from '@nats-io/transport-node';
import { STREAM_NAMES, Streams } from '../store/streams.ts';

const CONFIG_BYTES_MAX = 16 * 1024 * 1024;
const ANSWER_WAIT_MS = 5000;

export const SYMPTOMS = {
  store_off: 'has turned JetStream off',
  deaf: 'takes connections, and does not answer',
  left_out: 'is in reach of the other servers, and no longer keeps its copy of the store',
};
export type Symptom = keyof typeof SYMPTOMS;

export interface OwnServer {
  name: string;
  url: string;
}

/** Which of `servers` runs from this config, as `cpr init` and `cpr join` write it. */
export function ownServerIn(text: string, servers: readonly string[]): OwnServer | undefined {
  const name = /^server_name: "(.+)"/m.exec(text)?.[1];
  const port = /^listen: ".*:(\d+)"/m.exec(text)?.[1];
  const host = /^ +advertise: "(.+):\d+"/m.exec(text)?.[1];
  const url = servers.find((one) => one.endsWith(host === undefined ? `:${port ?? ''}` : `//${host}:${port ?? ''}`));
  return name !== undefined && url !== undefined ? { name, url } : undefined;
}

export async function ownServerOf(config: Config): Promise<OwnServer | undefined> {
  const file = await readText(meshFiles(config).serverConfig, CONFIG_BYTES_MAX).catch(() => undefined);
  return file && ownServerIn(file.text, config.nats.servers);
}

/** Logs in anew, since only a greeting says whether JetStream is on. A server that is not running is `unknown`. */
export async function examine({ nats }: Config, { name, url }: OwnServer): Promise<Symptom | 'well' | 'unknown'> {
  const options = { label: 'agent-cpr orchestrator', timeoutMs: ANSWER_WAIT_MS };
  const connection = await connectBus({ ...nats, servers: [url] }, options).catch((error: unknown) =>
    error instanceof Error && error.cause instanceof TimeoutError ? ('deaf' as const) : ('unknown' as const),
  );
  if (typeof connection === 'string') return connection;
  try {
    if (connection.info?.server_name !== name) return 'unknown';
    if (!connection.info.jetstream) return 'store_off';
    const streams = await Streams.open(connection);
    const silent = await Promise.all(STREAM_NAMES.map((stream) => streams.silentServers(stream).catch(() => [])));
    // A server that is stuck in one of those requests reads nothing more from this connection.
    const isHeard = await Promise.race([connection.flush().then(() => true), sleep(ANSWER_WAIT_MS, false)]);
    return !isHeard ? 'deaf' : silent.flat().includes(name) ? 'left_out' : 'well';
  } catch {
    return 'unknown';
  } finally {
    void connection.close();
  }
}
