import { join } from 'node:path';
import { runInThisContext } from 'node:vm';
import { ownProgram } from '@agent-cpr/proc';
import { nkeys } from '@nats-io/transport-node';
import { expect, test } from 'vitest';
import { ROOT } from '../../scripts/bundles.ts';
import { toAscii } from '../../scripts/bundling/ascii.ts';
import { startNats } from '../support/nats.ts';
import { account } from '../support/processes.ts';
import { needProgram } from '../support/programs.ts';
import { eventually, write } from '../support/scratch.ts';

test.for(['cpr', 'agent-cpr'])('V8 accepts the code cache of %s, and loading it leaves TLS alone', async (name) => {
  const check = `
    const [launcher, file] = process.argv.slice(1);
    const { script } = require(launcher).loadBundle(file, require, require('node:fs').readFileSync(file + '.cache'));
    console.log(script.cachedDataRejected, process.moduleLoadList.includes('NativeModule tls'));`;
  const files = ['launch', name].map((file) => join(ROOT, 'dist', `${file}.cjs`));
  expect((await account().start([process.execPath, '-e', check, ...files]).ended).stdout).toBe('false false\n');
});

test.for([
  ['/^[,،、]$/', '、'],
  [String.raw`/^\−$/`, '−'],
  [String.raw`/^\\−$/`, '\\−'],
  ['/^[😀]$/u', '😀'],
])('%s still matches when it is written in ASCII', ([source, text]) => {
  expect(toAscii(source)).toMatch(/^[ -~]+$/);
  expect(text).toMatch(runInThisContext(toAscii(source)));
});

test('the modules that load on first use work: both programs log in by nkey, over TLS, to a host name', async (context) => {
  const openssl = needProgram(context, 'openssl');
  const user = account();
  const [cert, key] = ['cert.pem', 'key.pem'].map((name) => join(user.home, name));
  const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost'.split(' ');
  await user.start([openssl, ...request, '-keyout', key, '-out', cert]).ended;
  const login = nkeys.createUser();
  const { port } = await startNats({
    config: `tls { cert_file: "${cert}", key_file: "${key}" }\nauthorization { users: [{ nkey: ${login.getPublicKey()} }] }`,
  });
  const seed = write(join(user.home, 'seed'), login.getSeed());
  const env = { NATS_URL: `tls://localhost:${port}`, NATS_CA: cert, NATS_NKEY: seed };
  user.start([...ownProgram('agent-cpr'), 'rune'], { env });
  await eventually(async () => {
    const { stdout, stderr } = await user.start([...ownProgram('cpr'), 'ping', 'rune'], { env }).ended;
    expect(stdout, stderr).toContain('pong');
  });
});
