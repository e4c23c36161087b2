import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { createServer, type AddressInfo, type Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import { promisify } from 'node:util';
import { createUser } from '@nats-io/nkeys';
import { loadBundle } from '../../services/launcher/src/main.ts';

/** A typical run of a program. V8 caches only the functions that have been called. */
export interface Rehearsal {
  args: string[];
  input?: string;
}

const REHEARSAL_TIMEOUT_MS = 60_000;

const REHEARSE = `
  const [launcher, file, ...args] = process.argv.slice(1);
  const { script, program } = require(launcher).loadBundle(file, require('node:module').createRequire(file));
  process.on('exit', (status) => status || require('node:fs').writeFileSync(file + '.cache', script.createCachedData()));
  program.main(args);`;

const PONG = JSON.stringify({
  ok: true,
  agent: 'rune',
  command: 'ping',
  result: { version: '0.0.0', host: 'build', pid: 1, uptime_s: 1 },
});

/** Much as `cpr init` writes it. */
const configFor = (url: string, home: string): string => `# A config.
name: rune
nats:
  servers:
    - ${url}
  nkey: login.nk
  sender: rune
operator: { nkey: login.nk, sender: operator }
gateway:
  home: "${home}"
watch: { every: 5s, failures: 3, heal: true }
allow:
  unproven: [ping, status]
  operator: all
peers:
  clomp: {}
`;

/** Writes FILE.cache. A rehearsal that fails costs start-up time only, so it does not fail the build. */
export async function writeCodeCache(file: string, rehearsal?: Rehearsal): Promise<void> {
  try {
    if (rehearsal) {
      await rehearse(file, rehearsal);
      return;
    }
  } catch (error) {
    console.warn(`${file} will start more slowly, because its trial run failed: ${String(error).slice(-500)}`);
  }
  writeFileSync(`${file}.cache`, loadBundle(file, createRequire(file)).script.createCachedData());
}

/** Runs the bundle in an empty home, against a loopback stand-in for the server, which a build cannot count on. */
async function rehearse(file: string, { args, input }: Rehearsal): Promise<void> {
  const home = mkdtempSync(join(tmpdir(), 'cpr-build-'));
  const server = createServer(answerPings);
  try {
    await once(server.listen(0, '127.0.0.1'), 'listening');
    const url = `nats://127.0.0.1:${(server.address() as AddressInfo).port}`;
    writeFileSync(join(home, 'config.yaml'), configFor(url, home));
    writeFileSync(join(home, 'login.nk'), createUser().getSeed(), { mode: 0o600 });
    const run = promisify(execFile)(
      process.execPath,
      ['-e', REHEARSE, join(dirname(file), 'launch.cjs'), file, ...args],
      { env: { HOME: home, CPR_HOME: home }, timeout: REHEARSAL_TIMEOUT_MS },
    );
    run.child.stdin?.on('error', () => undefined).end(input);
    await run;
  } finally {
    server.close();
    rmSync(home, { recursive: true, force: true });
  }
}

function answerPings(socket: Socket): void {
  let subscription = '';
  socket.write('INFO {"version":"2.10.0","proto":1,"headers":true,"nonce":"trial","max_payload":1048576}\r\n');
  createInterface({ input: socket })
    .on('error', () => undefined)
    .on('line', (line) => {
      if (line === 'PING') socket.write('PONG\r\n');
      if (line.startsWith('SUB ')) subscription = line.slice('SUB '.length);
      if (line.startsWith('PUB ')) socket.write(`MSG ${subscription} ${PONG.length}\r\n${PONG}\r\n`);
    });
}
