import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { ownProgram } from '@agent-cpr/proc';
import { connect } from '@nats-io/transport-node';
import { expect } from 'vitest';
import {
  filesUnder,
  layOut,
  makeProjects,
  moved,
  STORES,
  type Manifest,
  type Reading,
} from '../../scripts/promises/store/layout.ts';
import { loadStreams } from '../../scripts/promises/store/streams.ts';
import { createHome } from '../../services/practice/src/create-home.ts';
import { account } from '../support/processes.ts';
import { freePort, scratch, write } from '../support/scratch.ts';

export const VERSIONS = readdirSync(STORES).filter((name) => /^\d/.test(name));

const AGE_MS = 10 * 60_000;

/** Makes each program find the store ten minutes old, so that no hold, task or alert in it ever runs out. */
const shiftedClock = (shiftMs: number) => `const Real = Date;
const now = () => Real.now() + ${shiftMs};
globalThis.Date = new Proxy(Real, {
  construct: (_, args, target) => Reflect.construct(Real, args.length > 0 ? args : [now()], target),
  get: (_, key) => (key === 'now' ? now : Real[key]),
});`;

/** TLS goes by the real clock. The stored keys get certificates that start today. */
function renewCertificates(root: string) {
  const cwd = join(root, 'rune/cpr/tls');
  const old = readFileSync(join(cwd, 'ca.pem'), 'utf8').trim();
  const openssl = (line: string, input = '') =>
    execFileSync('openssl', line.split(' '), { cwd, input, encoding: 'utf8', stdio: 'pipe' });
  const renewed = openssl('x509 -in ca.pem -signkey ca.key -days 7300').trim();
  const inJson = (pem: string) => JSON.stringify(pem).slice(1, -1);
  for (const path of filesUnder(root).filter((one) => /(ca\.pem|\.invitation)$/.test(one))) {
    const text = readFileSync(join(root, path), 'utf8');
    write(join(root, path), text.replace(old, renewed).replace(inJson(old), inJson(renewed)));
  }
  const names = write(join(scratch(), 'names'), 'subjectAltName = IP:127.0.0.1\n');
  const request = openssl('x509 -x509toreq -in n1.pem -signkey n1.key');
  openssl(`x509 -req -CA ca.pem -CAkey ca.key -set_serial 2 -days 3650 -extfile ${names} -out n1.pem`, request);
}

/** The hosts of a released version's store, in a new folder and on new ports. Nothing runs yet. */
export async function oldMesh(version: string, server: string) {
  const folder = join(STORES, version);
  const manifest: Manifest = JSON.parse(readFileSync(join(folder, 'store.json'), 'utf8'));
  const site = { root: scratch(), natsPort: await freePort(), gatewayPort: await freePort() };
  layOut(join(folder, 'test-only-hosts'), manifest.site, site);
  renewCertificates(site.root);
  const clock = write(
    join(scratch(), 'clock.cjs'),
    shiftedClock(Date.parse(manifest.recordedAt) + AGE_MS - Date.now()),
  );

  const host = (name: string) => {
    const home = join(site.root, name);
    const PATH = dirname(server) + delimiter + process.env.PATH;
    const user = account({ HOME: home, CPR_HOME: join(home, 'cpr'), PATH, NODE_OPTIONS: `--require "${clock}"` });
    const succeed = async (...args: string[]) => {
      const { status, stdout, stderr } = await user.cpr(...args);
      expect(status, `cpr ${args.join(' ')}\n${stdout}${stderr}`).toBe(0);
      return stdout;
    };
    const json = async (...args: string[]) => JSON.parse((await user.cpr(...args, '--json')).stdout);
    const up = (only: string) => user.start([...ownProgram('cpr'), 'up', '--only', only]).printed(/^ready/m);
    const read = (path: string) => readFileSync(join(home, path), 'utf8');
    return { ...user, home, succeed, json, up, read };
  };
  const rune = host('rune');
  await createHome(join(rune.home, '.hermes'));
  makeProjects(rune.home);

  /** Puts the records where the mesh's server will find them. */
  const fillStreams = async (change = (dump: string) => dump) => {
    const flags = ['-a', '127.0.0.1', '-p', String(site.natsPort), '-js', '-sd', join(rune.home, 'cpr/state/nats')];
    const plain = rune.start([server, ...flags]);
    await plain.printed('Server is ready');
    const connection = await connect({ servers: `127.0.0.1:${site.natsPort}` });
    await loadStreams(
      connection,
      change(moved(readFileSync(join(folder, 'streams.jsonl'), 'utf8'), manifest.site, site)),
    );
    await connection.close();
    plain.child.kill('SIGINT');
    await plain.ended;
  };

  /** Today's answer must hold every value of the old one. Fields may have been added, and events. */
  const expectReading = async ({ args, json }: Reading) => {
    const now = JSON.parse(moved(JSON.stringify(await rune.json(...args)), site, manifest.site));
    const then = json as { events?: { id: string }[] };
    const ids = then.events?.map(({ id }) => id);
    if (ids) now.events = now.events?.filter(({ id }: { id: string }) => ids.includes(id));
    // A ping of `cpr up` takes the plain subject when the daemon starts between its two tries.
    if (now.result?.plain_callers)
      now.result.plain_callers = now.result.plain_callers.filter(({ source }) => source !== 'operator');
    expect(now, `cpr ${args.join(' ')}, on the store of ${version}`).toMatchObject(then);
  };
  const loseState = () => rmSync(join(rune.home, 'cpr/state'), { recursive: true });
  return { ...manifest, folder, root: site.root, rune, host, fillStreams, expectReading, loseState };
}
