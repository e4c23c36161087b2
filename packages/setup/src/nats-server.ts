import { mkdir, mkdtemp, readdir, readFile, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { makePrivateFolder } from '@agent-cpr/files';
import { findSystemProgram, isExecutable, run } from '@agent-cpr/proc';
import { MeshError, messageOf } from '@agent-cpr/protocol';
import { isOlder } from './versions.ts';

const PROGRAM = 'nats-server';
const STEP_TIMEOUT_MS = 300_000;
const RELEASES = 'https://github.com/nats-io/nats-server/releases';

const INSTALL_LINES: [family: RegExp, line: string][] = [
  [/\b(debian|ubuntu)\b/, 'sudo apt-get install nats-server'],
  [/\b(fedora|rhel)\b/, 'sudo dnf install nats-server'],
  [/\balpine\b/, 'sudo apk add nats-server'],
  [/\barch\b/, 'sudo pacman -S nats-server'],
  [/\bnixos\b/, 'nix-env -iA nixos.nats-server'],
];

export interface FetchOptions {
  say(line: string): void;
  signal?: AbortSignal;
}

/** The system's nats-server, or else a copy in the cache, which is fetched when it is missing. */
export async function ensureNatsServer(cacheDir: string, options: FetchOptions): Promise<string> {
  return findSystemProgram(PROGRAM) ?? cachedNatsServer(cacheDir, options);
}

/** The distribution's nats-server, unpacked into the cache. It needs no root and installs nothing. */
export async function cachedNatsServer(cacheDir: string, options: FetchOptions): Promise<string> {
  const cached = join(cacheDir, 'bin', PROGRAM);
  if (isExecutable(cached)) return cached;
  let work: string | undefined;
  try {
    if (!findSystemProgram('apt-get')) throw new Error('only apt can fetch it without root');
    options.say(`${PROGRAM} is not installed. Unpacking this distribution's package into ${cacheDir}, once.`);
    await makePrivateFolder(join(cacheDir, 'bin'));
    work = await mkdtemp(join(cacheDir, 'fetch-'));
    await rename(await unpackPackage(work, options.signal), cached);
    return cached;
  } catch (error) {
    throw new MeshError('failed', `${PROGRAM} is not installed, and could not be fetched: ${messageOf(error)}.`, {
      nextStep: installAdvice(await readFile('/etc/os-release', 'utf8').catch(() => '')),
    });
  } finally {
    if (work) await rm(work, { recursive: true, force: true });
  }
}

/** Whether this host's server is 2.10 or later. An older one refuses a config with `sync_interval`. */
export async function canSyncAlways(cacheDir: string): Promise<boolean> {
  const program = findSystemProgram(PROGRAM) ?? join(cacheDir, 'bin', PROGRAM);
  if (!isExecutable(program)) return false;
  const { stdout } = await run(program, ['--version'], { timeoutMs: 30_000 });
  return !isOlder(/\d+\.\d+\./.exec(stdout)?.[0] ?? '0', '2.10');
}

export function installAdvice(osRelease: string): string {
  const family = (osRelease.match(/^ID(_LIKE)?=.*/gm) ?? []).join(' ');
  const line = INSTALL_LINES.find(([pattern]) => pattern.test(family))?.[1];
  return `${line ? `Install it with \`${line}\`, or put` : 'Put'} a build from ${RELEASES} on your PATH.`;
}

async function unpackPackage(work: string, signal: AbortSignal | undefined): Promise<string> {
  const step = async (program: string, ...args: string[]): Promise<string | undefined> => {
    signal?.throwIfAborted();
    const { ok, stderr } = await run(program, args, { cwd: work, timeoutMs: STEP_TIMEOUT_MS, signal });
    return ok ? undefined : (stderr.trim().split('\n').at(-1)?.replace(/\.$/, '') ?? '') || `${program} failed`;
  };
  const noCache = ['-o', 'Dir::Cache::pkgcache=', '-o', 'Dir::Cache::srcpkgcache='];
  let problem = await step('apt-get', ...noCache, 'download', PROGRAM);
  if (problem) {
    // The system's lists are empty or stale, and only root may refresh them.
    await mkdir(join(work, 'lists', 'partial'), { recursive: true });
    const own = [...noCache, '-o', `Dir::State::Lists=${join(work, 'lists')}`];
    // One broken source fails the update, though another may have the package.
    const updateProblem = await step('apt-get', ...own, 'update');
    problem = await step('apt-get', ...own, 'download', PROGRAM);
    if (problem) throw new Error(updateProblem ?? problem);
  }
  const archive = (await readdir(work)).find((name) => name.endsWith('.deb'));
  problem = archive ? await step('dpkg-deb', '--extract', archive, 'root') : 'apt-get saved no package';
  if (problem) throw new Error(problem);
  const program = ['sbin', 'bin'].map((folder) => join(work, 'root/usr', folder, PROGRAM)).find(isExecutable);
  if (!program || (await step(program, '--version'))) throw new Error('the package holds no server that runs here');
  return program;
}
