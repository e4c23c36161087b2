import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { expect, onTestFinished } from 'vitest';
import { parseDocument } from 'yaml';
import { createHome } from '../../services/practice/src/create-home.ts';
import type { Faults, HermesVersion } from '../../services/practice/src/settings.ts';
import { account, type Account } from './processes.ts';
import { eventually, freePort } from './scratch.ts';

export { SAMPLE_CHATS, SAMPLE_SESSIONS } from '../../services/practice/src/sample-sessions.ts';

interface Options {
  version?: HermesVersion;
  faults?: Partial<Faults>;
  /** Puts the home in ~/.hermes/profiles/NAME instead of ~/.hermes. */
  profile?: string;
  /** An existing account to put the home in. */
  user?: Account;
}

/** A Hermes home with the sample sessions, and the practice gateway as its `hermes`. Nothing runs until `start()`. */
export async function hermesHome({ version, faults = {}, profile, user = account() }: Options = {}) {
  const home = join(user.home, '.hermes', ...(profile ? ['profiles', profile] : []));
  const port = await freePort();
  await createHome(home, { port, version });
  const bin = join(home, 'bin', 'hermes');
  const configFile = join(home, 'config.yaml');
  const url = `http://127.0.0.1:${port}`;

  /** Sets a dotted path in config.yaml, or removes it when the value is undefined. */
  const setConfig = (path: string, value: unknown) => {
    const config = parseDocument(readFileSync(configFile, 'utf8'));
    if (value === undefined) config.deleteIn(path.split('.'));
    else config.setIn(path.split('.'), value);
    writeFileSync(configFile, config.toString());
  };
  /** Takes effect at the next start. Faults that are not named stay; undefined removes one. */
  const setFaults = (change: Partial<Faults>) => {
    for (const [name, value] of Object.entries(change)) setConfig(`practice.${name}`, value);
  };
  setFaults(faults);

  const read = (name: string) => readFileSync(join(home, name), 'utf8');
  const state = () => JSON.parse(read('gateway_state.json'));
  /** Starts the gateway without waiting for it. */
  const launch = () => user.start([bin, '-p', profile ?? 'default', 'gateway', 'run'], { env: { HERMES_HOME: home } });
  const start = async () => {
    const gateway = launch();
    await eventually(() =>
      expect(state(), gateway.output.stderr).toMatchObject({ pid: gateway.pid, gateway_state: 'running' }),
    );
    return gateway;
  };
  /** One turn in a Telegram chat: the session that it went to, and how many messages came before it. */
  const chat = async (chatId: string, text = 'hello') => {
    const response = await fetch(`${url}/practice/chat`, {
      method: 'POST',
      headers: { connection: 'close' },
      body: JSON.stringify({ chat_id: chatId, text }),
    });
    expect(response.status).toBe(200);
    return (await response.json()) as { session_id: string; history: number };
  };
  const openDb = () => {
    const db = new Database(join(home, 'state.db'), { fileMustExist: true });
    onTestFinished(() => void db.close());
    return db;
  };
  const hangHealth = () => writeFileSync(join(home, 'hang-health'), '');

  const paths = { home, bin, configFile, port, url, healthUrl: `${url}/health` };
  return { user, ...paths, setConfig, setFaults, read, state, launch, start, chat, openDb, hangHealth };
}

export type HermesHome = Awaited<ReturnType<typeof hermesHome>>;
