import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { loadConfig } from '@agent-cpr/config';
import { ownProgram, shellQuote } from '@agent-cpr/proc';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { peersSchema } from '../../packages/config/src/peers.ts';
import { planLaunch } from '../../packages/client/src/once/command-lines.ts';
import { findReply } from '../../packages/client/src/once/find-reply.ts';
import { writeConfig } from '../support/daemon.ts';
import { account } from '../support/processes.ts';
import { scratch, write } from '../support/scratch.ts';

/** A user whose kubectl takes only `exec -i [--flag=value]... POD -- COMMAND`, and runs COMMAND after `before`. */
function withKubectl(peers: object, before = '') {
  const bin = scratch();
  write(join(bin, 'agent-cpr'), `#!/bin/sh\nexec ${ownProgram('agent-cpr').map(shellQuote).join(' ')} "$@"\n`, 0o755);
  const script = `#!/bin/sh
    echo "$*" >> ${bin}/calls
    [ "$1 $2" = "exec -i" ] || exit 64; shift 2
    while :; do case $1 in --context=?*|--namespace=?*|--container=?*) shift;; -*) exit 64;; *) break;; esac; done
    [ "$2" = -- ] || exit 64; shift 2
    ${before}
    exec "$@"`;
  write(join(bin, 'kubectl'), script, 0o755);
  const user = account({ PATH: `${bin}:${process.env.PATH}` });
  writeConfig(user, { name: 'rune', peers });
  const ask = async (command: string, ...args: string[]) => {
    const { status, stdout } = await user.cpr(command, '--via', 'kubectl', '--json', ...args);
    return { status, ...JSON.parse(stdout) };
  };
  return { ...user, ask, calls: () => readFileSync(join(bin, 'calls'), 'utf8') };
}

test('kubectl gets its flags, the pod and the command, and noise around the reply is dropped', async () => {
  const kubectl = { pod: 'deploy/clomp', namespace: 'agents', container: 'main', context: 'home' };
  const { ask, calls } = withKubectl({ clomp: { kubectl } }, `printf '{"ok":true}\\nWelcome'`);
  expect(await ask('ping', 'clomp', '--as', 'rune')).toMatchObject({ status: 0, agent: 'clomp', command: 'ping' });
  expect(calls()).toBe(
    'exec -i --context=home --namespace=agents --container=main deploy/clomp -- agent-cpr clomp --once --as rune\n',
  );
});

test('names that look like options stay names', async () => {
  const { ask } = withKubectl({ '--help': { kubectl: { pod: 'p', command: 'agent-cpr' } } });
  expect(await ask('ping', '--as=-V', '--', '--help')).toMatchObject({ status: 0, agent: '--help' });
});

test('nothing is changed by a route that ends at another agent', async () => {
  const { ask, cpr } = withKubectl({ clomp: { kubectl: 'p' } }, 'set -- agent-cpr rune --once');
  expect(await ask('hold', 'clomp')).toMatchObject({
    status: 3,
    error: { message: expect.stringContaining('another agent, rune') },
  });
  expect(JSON.parse((await cpr('status', 'rune', '--via', 'local', '--json')).stdout).result.held_until).toBeNull();
});

test.for([
  [`echo 'Error from server (NotFound): pods "p" not found' >&2; exit 1`, 'no_host', 'pods "p" not found'],
  [`echo 'Error from server (Forbidden): pods "p" is forbidden' >&2; exit 1`, 'no_login', 'refused access'],
  [
    `echo 'exec: "agent-cpr": executable file not found in $PATH' >&2; exit 1`,
    'no_program',
    'not on the PATH of pod p',
  ],
  ['exec yes', 'no_daemon', 'More than 4 MiB'],
  ['exec sleep 600', 'timeout', 'did not answer ping via kubectl'],
])('`%s` gives %s and exit status 3', async ([before, code, words]) => {
  const { ask } = withKubectl({ clomp: { kubectl: 'p' } }, before);
  const outcome = await ask('ping', 'clomp', '--timeout', code === 'timeout' ? '200ms' : '50s');
  expect(outcome).toMatchObject({ status: 3, error: { code, message: expect.stringContaining(words) } });
});

test('a route that the config lacks is wrong usage', async () => {
  expect(await withKubectl({}).ask('ping', 'constructor')).toMatchObject({ status: 2, error: { code: 'usage' } });
});

test.for([
  ['mink', { host: 'mink' }],
  ['clomp@mink:2222', { user: 'clomp', host: 'mink', port: 2222 }],
  ['ssh://clomp@[fd00::1]:22', { user: 'clomp', host: 'fd00::1', port: 22 }],
  [
    { Host: 'mink', Port: '23', IdentityFile: 'key' },
    { host: 'mink', port: 23, identity_file: 'key' },
  ],
] as const)('ssh may be written as %j', ([ssh, settings]) => {
  expect(peersSchema.parse({ clomp: { ssh } }).clomp.ssh).toEqual(settings);
});

test.for([
  'ssh: -oProxyCommand=id',
  'ssh: a@-b',
  'ssh: mink:70000',
  'ssh: a b',
  'kubectl: --kubeconfig=x',
  'ssh: { port: 22 }',
])('`%s` is refused with its line', async (line) => {
  const config = write(join(scratch(), 'config.yaml'), `peers:\n  clomp:\n    ${line}\n`);
  await expect(loadConfig({ config }, {})).rejects.toThrow(/config\.yaml:3.*must be/s);
});

test('no address that the config accepts can become an option or a shell word', () => {
  const address = fc.string({ unit: fc.constantFrom(...'ab1-@:[]. $;`\n'), maxLength: 6 });
  fc.assert(
    fc.property(address, (ssh) => {
      const peers = peersSchema.safeParse({ clomp: { ssh } }).data;
      if (!peers) return;
      const { argv } = planLaunch({ name: 'rune', nats: { servers: [] }, peers }, 'ssh', 'clomp', undefined);
      expect(argv.slice(-3)).toEqual(['--', expect.stringMatching(/^[\w:.][\w@:.-]*$/), 'agent-cpr clomp --once']);
    }),
    { numRuns: 1000 },
  );
});

test('the reply is found in any noise', () => {
  const reply = JSON.stringify({ ok: true, agent: 'a', command: 'logs', result: { lines: ['{"ok":false}'] } });
  fc.assert(
    fc.property(fc.string(), fc.json(), fc.constantFrom('\n', '\r\n'), (before, after, end) => {
      expect(findReply(`${after}${end}${before}${reply}${end}${after}`, 'logs')?.text).toBe(reply);
    }),
  );
});
