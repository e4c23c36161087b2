import { X509Certificate } from 'node:crypto';
import { readdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Config, NatsSettings } from '@agent-cpr/config';
import { readText, statIfPresent } from '@agent-cpr/files';
import { foreignEnvironment, packageRoot, run } from '@agent-cpr/proc';
import { MeshError } from '@agent-cpr/protocol';
import type { Facts } from '../facts.ts';

const FILES_MAX = 1000;
const PEM_BYTES_MAX = 1024 * 1024;

async function filesIn(config: Config, name: string): Promise<string[]> {
  const folder = join(dirname(config.paths.configFile), name);
  return (await readdir(folder).catch(() => [])).slice(0, FILES_MAX).map((entry) => join(folder, entry));
}

async function pemText(path: string): Promise<string> {
  return (await readText(path, PEM_BYTES_MAX).catch(() => undefined))?.text ?? '';
}

const distinct = (paths: (string | undefined)[]): string[] => [...new Set(paths.flatMap((path) => path ?? []))];

export async function privateFiles(
  config: Config,
  operator: NatsSettings,
  loginFiles: string[],
): Promise<NonNullable<Facts['privateFiles']['value']>> {
  const { nats, paths } = config;
  const seeds = (await filesIn(config, 'keys')).filter((path) => /\.(nk|creds)$/.test(path));
  const keys = distinct([nats.nkey, nats.creds, operator.nkey, operator.creds, ...seeds]);
  const others = [paths.configFile, join(dirname(paths.configFile), '.env'), nats.key, ...loginFiles];
  for (const path of await filesIn(config, 'tls')) if ((await pemText(path)).includes('PRIVATE KEY')) others.push(path);
  const found = await Promise.all(
    distinct([...keys, ...others]).map(async (path) => {
      const stats = await statIfPresent(path);
      return stats?.isFile() ? [{ path, mode: stats.mode, isKey: keys.includes(path) }] : [];
    }),
  );
  return found.flat();
}

/** A chain ends with its first certificate to expire. A bundle of authorities may keep a retired one. */
export async function certificates(config: Config): Promise<NonNullable<Facts['certificates']['value']>> {
  const found = [];
  for (const path of distinct([config.nats.ca, config.nats.cert, ...(await filesIn(config, 'tls'))])) {
    const blocks = (await pemText(path)).match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g) ?? [];
    const ends = blocks.flatMap(endOf);
    if (ends.length > 0) found.push({ path, endsMs: path === config.nats.ca ? Math.max(...ends) : Math.min(...ends) });
  }
  return found;
}

function endOf(pem: string): number[] {
  try {
    return [Date.parse(new X509Certificate(pem).validTo)];
  } catch {
    // The check of the credentials reports a certificate that cannot be used.
    return [];
  }
}

/** In a process of its own, because a module built for another Node can crash the one that loads it. */
export async function trySqlite(
  [node = process.execPath, script]: string[],
  timeoutMs: number,
): Promise<NonNullable<Facts['sqlite']['value']>> {
  const folder = script ? dirname(dirname(script)) : packageRoot();
  const program =
    "console.log(String(new (require('better-sqlite3'))(':memory:').prepare('SELECT 6 * 7').pluck().get()))";
  const { stdout, timedOut } = await run(node, ['-e', program], { cwd: folder, env: foreignEnvironment(), timeoutMs });
  if (timedOut) throw new MeshError('timeout', 'SQLite did not answer in time.');
  return { loads: stdout.trim() === '42', node, folder };
}
