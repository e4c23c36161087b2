import { readFile } from 'node:fs/promises';
import { SERVER_UNIT } from '@agent-cpr/config';
import { readGreeting } from '../doctor/probes/greeting.ts';
import { hostAndPort, isWildcard, LOOPBACK } from './addresses.ts';
import { tryLogin } from './probe.ts';
import { listenAddressIn, readServerConfig } from './server-config.ts';

const TIMEOUT_MS = 10_000;

/**
 * Whether the server that runs from this file differs from it in its address, TLS, cluster or guests.
 * A reload cannot change those. The server itself is asked, since the file may have changed many times since its start.
 */
export async function needsRestart(file: string, ca: string): Promise<boolean> {
  const text = (await readServerConfig(file).catch(() => undefined)) ?? '';
  const listen = listenAddressIn(text);
  if (!listen) return false;
  const [hasTls, hasCluster, hasGuests] = [/^tls\b/m, /^cluster\b/m, /^no_auth_user\b/m].map((key) => key.test(text));
  const address = hostAndPort(isWildcard(listen.host) ? LOOPBACK : listen.host, listen.port);
  const seen = await readGreeting(`nats://${address}`, TIMEOUT_MS).catch(() => undefined);
  if (!seen || seen.requiresTls !== hasTls || seen.isClustered !== hasCluster) return true;
  if (seen.host !== listen.host && !/^client_advertise\b/m.test(text)) return true;
  const { login } = await tryLogin(`nats://${address}`, { ca: hasTls ? ca : undefined, timeoutMs: TIMEOUT_MS });
  return login !== (hasGuests ? 'accepted' : 'refused');
}

/** Whether this server is the one that `cpr install` runs. */
export async function isInstalledServer(pid: number): Promise<boolean> {
  return (await readFile(`/proc/${pid}/cgroup`, 'utf8').catch(() => '')).includes(`/${SERVER_UNIT}`);
}

/** What to type so that this server starts anew. */
export async function restartAdvice(pid: number): Promise<string> {
  return (await isInstalledServer(pid))
    ? 'Run `cpr install`, which restarts it.'
    : `Stop it with \`kill ${pid}\`, and start it again with \`cpr up\` or \`cpr install\`.`;
}
