// `npm run promises:store [-- BUILD [FOLDER]]`: records the store that a built checkout writes, by default this one's.
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { freePort } from '@agent-cpr/http';
import { connect } from '@nats-io/transport-node';
import { format } from 'prettier';
import { ROOT } from '../../bundles.ts';
import { Host, until } from './host.ts';
import { filesUnder, keepFile, STORES, writePrivately, type Manifest } from './layout.ts';
import { liveALife } from './live.ts';
import { dumpStreams } from './streams.ts';

const KEPT = /^(\w+\.invitation|rune\/jobs\.yaml|(rune|clomp)\/(cpr|\.hermes)\/)/;
/** The server's own files, what is made anew at each start, and what only a live process needs. */
const LEFT_OUT = /\/cpr\/(cache|state\/nats)\/|\/(bin|logs|mirrors|clones)\/|-shm$|\/gateway-output\.log$/;

async function streamsOf(host: Host, port: number): Promise<string> {
  const options = { servers: `127.0.0.1:${port}` };
  host.startServer('-a', '127.0.0.1', '-p', String(port), '-js', '-sd', 'cpr/state/nats');
  await until('the server', async () => (await connect(options)).close().then(() => true));
  const connection = await connect(options);
  return dumpStreams(connection).finally(() => connection.close());
}

async function record(build: string, version: string, folder: string): Promise<void> {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'cpr-test-only-')));
  const site = { root, natsPort: await freePort(), gatewayPort: await freePort() };
  const [rune, clomp] = [new Host(join(root, 'rune'), build), new Host(join(root, 'clomp'), build)];
  try {
    for (const { home } of [rune, clomp]) mkdirSync(home);
    const lived = await liveALife(rune, clomp, site);
    await rune.stop('SIGTERM');
    const manifest: Manifest = { version, recordedAt: new Date().toISOString(), site, ...lived };
    writePrivately(join(folder, 'streams.jsonl'), await streamsOf(rune, site.natsPort));
    writePrivately(
      join(folder, 'store.json'),
      await format(JSON.stringify(manifest), { parser: 'json', printWidth: 200 }),
    );
    keepFile(join(root, 'mesh.backup'), join(folder, 'mesh.backup'));
    for (const path of filesUnder(root).filter((one) => KEPT.test(one) && !LEFT_OUT.test(one)))
      keepFile(join(root, path), join(folder, 'test-only-hosts', path));
  } finally {
    await rune.stop('SIGTERM');
    rmSync(root, { recursive: true, force: true });
  }
}

const build = resolve(process.argv[2] ?? ROOT);
const { version } = JSON.parse(readFileSync(join(build, 'package.json'), 'utf8')) as { version: string };
const folder = resolve(process.argv[3] ?? join(STORES, version));
if (existsSync(folder)) {
  console.error(`${folder} exists, and a released store is never rewritten. Raise the version in package.json first.`);
  process.exit(1);
}
// The test reads today's spend a little after the recording's end.
if (/T23:[3-5]/.test(new Date().toISOString())) {
  console.error('A store must not be recorded in the last half hour of a day in UTC. Try again after midnight.');
  process.exit(1);
}
await record(build, version, folder);
console.log(`Recorded ${folder}.`);
