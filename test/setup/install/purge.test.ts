import { existsSync, mkdirSync, readdirSync, symlinkSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { newSeed } from '@agent-cpr/config';
import { expect, test } from 'vitest';
import { needProgram } from '../../support/programs.ts';
import { account, type Account } from '../../support/processes.ts';
import { freePort, scratch, write } from '../../support/scratch.ts';
import { fileOf, json, runDaemon, runServer } from '../mesh/support.ts';

/** With an empty runtime folder, no systemd manager can be reached, be there one or not. */
const withoutManager = () => account({ XDG_RUNTIME_DIR: scratch() });
const purge = (user: Account, ...flags: string[]) => json(user, 'uninstall', '--purge', '--confirm', ...flags);

function filesIn(folder: string) {
  const entries = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => !entry.isDirectory());
  return entries.map((entry) => relative(folder, join(entry.parentPath, entry.name))).sort();
}

async function init(user: Account, ...flags: string[]) {
  const port = String(await freePort());
  expect(await json(user, 'init', '--name', 'rune', '--port', port, ...flags)).toMatchObject({ ok: true });
}

test('without systemd, a purge first shows its plan, then stops the services and deletes all', async () => {
  const user = withoutManager();
  await init(user);
  await runServer(user);
  await runDaemon(user);
  const plan = await json(user, 'uninstall', '--purge');
  expect(plan).toMatchObject({ status: 1, error: { code: 'confirm_required' }, units: [], keep: [] });
  expect(plan.delete).toContain(user.configFile);
  expect(await json(user, 'ping', 'rune')).toMatchObject({ ok: true });

  expect(await purge(user)).toMatchObject({
    status: 0,
    stopped: [{ program: 'agent-cpr' }, { program: 'nats-server' }],
    kept: [],
  });
  expect(existsSync(user.env.CPR_HOME)).toBe(false);
  expect(await purge(user)).toMatchObject({ status: 0, deleted: [] });
});

test("in a shared folder, what only has one of our names is another's", async (context) => {
  needProgram(context, 'openssl');
  const [founder, member] = [withoutManager(), withoutManager()];
  await init(founder, '--tls');
  const invitation = join(scratch(), 'clomp.invite');
  await json(founder, 'invite', 'clomp', '--out', invitation);
  await json(member, 'join', invitation);
  const others = {
    '.env': 'COMPOSE_PROJECT_NAME=theirs',
    'cache/thumbnails.db': '',
    'gates/garden.yaml': 'width: 3',
    'keys/bot.nk': newSeed(),
    'ops.yaml': 'on_call: me',
    'servers/web/nginx.conf': '',
    'state/agents/notes/todo.txt': '',
    'state/reports/2025.txt': '',
    'state/terraform.tfstate': '',
    'tls/site.key': '',
    'tls/site.pem': '',
  };
  for (const user of [founder, member]) {
    for (const [path, text] of Object.entries(others)) {
      mkdirSync(dirname(fileOf(user, path)), { recursive: true, mode: 0o700 });
      write(fileOf(user, path), text);
    }
    expect((await purge(user)).deleted).toContain(user.configFile);
    expect(filesIn(user.env.CPR_HOME)).toEqual(Object.keys(others));
  }
});

test("a folder that was never ours loses nothing, though it has a config.yaml and a server's store", async () => {
  const user = withoutManager();
  write(user.configFile, 'model: { default: some-model }\n');
  write(fileOf(user, 'nats-server.conf'), 'port: 4222\n');
  write(fileOf(user, 'mesh.json'), '{"vertices": []}');
  mkdirSync(fileOf(user, 'state/nats/jetstream'), { recursive: true, mode: 0o700 });
  expect(await purge(user)).toMatchObject({ status: 0, deleted: [] });
  expect(await purge(user, '--config', user.configFile)).toMatchObject({ status: 0, deleted: [] });
  expect(readdirSync(user.env.CPR_HOME).sort()).toEqual(['config.yaml', 'mesh.json', 'nats-server.conf', 'state']);
});

test('in the usual folders a broken config goes too, and a link goes without what it names', async () => {
  const [HOME, dotfiles] = [scratch(), scratch()];
  const user = account({ XDG_RUNTIME_DIR: scratch(), HOME, CPR_HOME: '' });
  write(join(HOME, '.config/agent-cpr/config.yaml'), 'nmae: [');
  write(join(HOME, '.local/state/agent-cpr/worker/journal.jsonl'), '');
  write(join(dotfiles, 'rune.nk'), newSeed());
  symlinkSync(dotfiles, join(HOME, '.config/agent-cpr/keys'));
  expect(await purge(user, '--config', 'mistyped.yaml')).toMatchObject({ status: 2 });
  expect(await purge(user)).toMatchObject({ status: 0, kept: [] });
  expect([filesIn(HOME), filesIn(dotfiles)]).toEqual([[], ['rune.nk']]);
});

test('after an adoption, a purge refuses and an uninstall warns', async () => {
  const user = withoutManager();
  await init(user);
  write(fileOf(user, 'state/adoption.json'), '{}');
  const before = filesIn(user.env.CPR_HOME);
  expect(await purge(user)).toMatchObject({ status: 1, error: { next_step: 'Run `cpr adopt --undo` first.' } });
  expect(await json(user, 'uninstall')).toMatchObject({ status: 0, adopted: true });
  expect(filesIn(user.env.CPR_HOME)).toEqual(before);
});
