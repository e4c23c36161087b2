import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { storeSettingsIn } from '../../../packages/setup/src/mesh/server-config.ts';
import { eventually, freePort, write } from '../../support/scratch.ts';
import { fileOf, founder, json, runServer } from './support.ts';

test("the store's limit does not follow the free disk, and a silent host is dropped within 40 s", async () => {
  const { user } = await founder();
  const [file, port] = [fileOf(user, 'nats-server.conf'), await freePort()];
  write(file, `${readFileSync(file, 'utf8')}http: "127.0.0.1:${port}"\n`);
  await runServer(user);
  expect(await eventually(async () => (await fetch(`http://127.0.0.1:${port}/varz`)).json())).toMatchObject({
    jetstream: { config: { max_storage: 8e9 } },
    ping_interval: 10e9,
    ping_max: 3,
  });
});

test("a server that runs from an older config takes a reload, and gets the store's settings once it is stopped", async () => {
  const { user } = await founder();
  const file = fileOf(user, 'nats-server.conf');
  const text = () => readFileSync(file, 'utf8');
  write(
    file,
    text().replace(/, max_file_store.* \}|^ping_.*/gm, (old) => (old.endsWith('}') ? ' }' : '')),
  );
  const server = await runServer(user);
  expect(await json(user, 'invite', 'clomp')).toMatchObject({ verified: true });
  expect(storeSettingsIn(text())).toEqual([]);
  server.child.kill('SIGKILL');
  await server.ended;
  await json(user, 'init');
  expect(storeSettingsIn(text())).toContain('max_file_store: 8G');
});
