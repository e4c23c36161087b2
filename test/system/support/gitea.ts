import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { giteaForge } from '@agent-cpr/forge';
import { afterAll, expect, type TestContext } from 'vitest';
import { needOpsProgram } from '../../support/programs.ts';
import { eventually, freePort, write } from '../../support/scratch.ts';

const PASSWORD = 'only-for-this-test-1';
const NOBODY = 65534;

export const SCOPES = {
  read: ['read:repository', 'read:user', 'read:organization'],
  issues: ['write:issue', 'read:repository', 'read:user'],
  pulls: ['write:repository', 'read:user'],
};

export type Gitea = Awaited<ReturnType<typeof startGitea>>;

/**
 * Call once, at the top of a test file. The function that it gives starts a real Gitea at its first use, and gives the
 * same one after that, so each test should use names of its own.
 */
export function giteaForFile() {
  let started: Promise<Gitea> | undefined;
  const cleanUps: (() => unknown)[] = [];
  afterAll(async () => {
    for (const cleanUp of cleanUps.reverse()) await cleanUp();
  });
  return (context: Pick<TestContext, 'skip'>) => {
    const program = needOpsProgram(context, 'gitea');
    return (started ??= startGitea(program, cleanUps));
  };
}

const settings = (folder: string, port: number) => `[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${port}
ROOT_URL = http://127.0.0.1:${port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
PATH = ${folder}/gitea.db
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 30000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[api]
; Small, so that a few items make several pages.
MAX_RESPONSE_ITEMS = 5
DEFAULT_GIT_TREES_PER_PAGE = 5
[picture]
DISABLE_GRAVATAR = true
ENABLE_FEDERATED_AVATAR = false
[cron.update_checker]
ENABLED = false
[repository]
DISABLE_MIGRATIONS = true
[log]
LEVEL = Warn
`;

async function startGitea(program: string, cleanUps: (() => unknown)[]) {
  const folder = mkdtempSync(join(tmpdir(), 'cpr-gitea-'));
  cleanUps.push(() => rmSync(folder, { recursive: true, force: true, maxRetries: 10 }));
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const ini = write(join(folder, 'app.ini'), settings(folder, port));
  // Gitea refuses to run as root.
  const ids = process.getuid!() === 0 ? { uid: NOBODY, gid: NOBODY } : undefined;
  if (ids) for (const path of [folder, ini]) chownSync(path, NOBODY, NOBODY);
  const options = { ...ids, cwd: folder, env: { HOME: folder, PATH: process.env.PATH } };
  const flags = ['-w', folder, '-c', ini];

  let stop = async () => {};
  const start = async () => {
    const server = spawn(program, [...flags, 'web'], { ...options, detached: true });
    const exited = once(server, 'exit');
    let log = '';
    for (const stream of [server.stdout, server.stderr]) stream.on('data', (chunk) => (log += chunk));
    stop = async () => {
      if (server.exitCode === null && server.signalCode === null) process.kill(-server.pid!, 'SIGKILL');
      await exited;
    };
    const isUp = async () => (await fetch(`${url}/api/healthz`).catch(() => undefined))?.status;
    await eventually(async () => expect(await isUp(), log).toBe(200), 180_000);
  };
  cleanUps.push(() => stop());
  await start();
  const first = ['--username', 'boss', '--password', PASSWORD, '--email', 'boss@example.test', '--admin'];
  await promisify(execFile)(program, [...flags, 'admin', 'user', 'create', ...first], options);
  return { url, port, start, stop: () => stop(), ...helpers(url) };
}

function helpers(url: string) {
  /** Any call below /api/v1, as the site's administrator, or on behalf of the user `as`. */
  const api = async (method: string, path: string, body?: object, as?: string) => {
    const response = await fetch(`${url}/api/v1${path}`, {
      method,
      headers: {
        authorization: `Basic ${btoa(`boss:${PASSWORD}`)}`,
        'content-type': 'application/json',
        ...(as && { sudo: as }),
      },
      body: JSON.stringify(body),
    });
    const text = await response.text();
    if (!response.ok) throw Object.assign(new Error(`${method} ${path}: ${text}`), { status: response.status });
    return text ? JSON.parse(text) : undefined;
  };

  let tokens = 0;
  const token = async (name: string, scopes: string[]): Promise<string> =>
    (await api('POST', `/users/${name}/tokens`, { name: `token-${++tokens}`, scopes })).sha1;

  /** A new user, with a token and a Forge that uses it. */
  const user = async (name: string, scopes = ['all']) => {
    const account = { username: name, email: `${name}@example.test`, password: PASSWORD, must_change_password: false };
    await api('POST', '/admin/users', account);
    const value = await token(name, scopes);
    return { name, token: value, forge: giteaForge({ url, token: value, timeoutMs: 120_000 }) };
  };

  /** One commit that creates or replaces these files. */
  const commit = (fullName: string, files: Record<string, string>, branch = 'main') =>
    api('POST', `/repos/${fullName}/contents`, {
      branch,
      message: 'Change files',
      files: Object.entries(files).map(([path, text]) => ({
        operation: 'upload',
        path,
        content: Buffer.from(text).toString('base64'),
      })),
    });

  const grant = (fullName: string, name: string, permission: 'read' | 'write' | 'admin') =>
    api('PUT', `/repos/${fullName}/collaborators/${name}`, { permission });

  /** A new repo, OWNER/NAME, of a user who exists. Unless it is empty, it has a README.md on `main`. */
  const repo = async (
    fullName: string,
    { isPrivate = true, isEmpty = false, files = {} as Record<string, string>, readers = [] as string[] } = {},
  ) => {
    const [owner, name] = fullName.split('/');
    const details = { name, private: isPrivate, auto_init: !isEmpty, readme: 'Default', default_branch: 'main' };
    await api('POST', `/admin/users/${owner}/repos`, details);
    if (Object.keys(files).length > 0) await commit(fullName, files);
    for (const reader of readers) await grant(fullName, reader, 'read');
    return fullName;
  };

  /** Gitea refuses until it has checked the pull request for conflicts. */
  const merge = (fullName: string, number: number) =>
    eventually(() => api('POST', `/repos/${fullName}/pulls/${number}/merge`, { Do: 'merge' }), 120_000);

  return { api, user, token, repo, commit, grant, merge };
}
