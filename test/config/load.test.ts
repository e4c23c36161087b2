import { join } from 'node:path';
import { loadConfig, type ConfigFlags } from '@agent-cpr/config';
import { COMMAND_NAMES } from '@agent-cpr/protocol';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { scratch, write } from '../support/scratch.ts';

function load(
  source: string | Uint8Array | undefined,
  env: Record<string, string> = {},
  flags: ConfigFlags = {},
  folder = scratch(),
) {
  if (source !== undefined) write(join(folder, 'config.yaml'), source);
  return loadConfig(flags, { HOME: '/home/rune', CPR_HOME: folder, ...env });
}

const TYPICAL = `name: rune
nats: { servers: [nats://mink:4222] }
gateway:
  home: ~/agents/rune
  stop_grace: 45s
watch: { heal: true, restarts: 5 }
allow: { operator: all, unproven: [ping, status] }
`;

test('without a file everything has its default', async () => {
  expect(await load(undefined)).toMatchObject({
    hasFile: false,
    namesGateway: false,
    nats: { servers: ['nats://127.0.0.1:4222'] },
    gateway: { kind: 'hermes', home: '/home/rune/.hermes', stopGraceMs: 30_000, stableForMs: 2000 },
    watch: { everyMs: 5000, failures: 3, heal: false, restarts: 3, perMs: 900_000 },
    allow: undefined,
  });
});

test.for([
  ['as documented', TYPICAL],
  ['CRLF and a byte order mark', `\uFEFF${TYPICAL.replaceAll('\n', '\r\n')}`],
  [
    'other letter case',
    TYPICAL.replace('gateway', 'Gateway')
      .replace('stop_grace', 'STOP-GRACE')
      .replace('true', 'Yes')
      .replace('ping', 'PING'),
  ],
  ['$HOME for ~', TYPICAL.replace('~', '$HOME')],
  ['empty keys', TYPICAL.replace('  stop', '  bin:\n  health_url: ""\n  stop')],
  [
    'quotes and plain lists',
    TYPICAL.replace('5 }', '"5" }').replace('[nats://mink:4222]', 'mink').replace('[ping, status]', '"ping, status"'),
  ],
])('reads a file saved with %s', async ([, source]) => {
  expect(await load(source)).toMatchObject({
    name: 'rune',
    nats: { servers: ['nats://mink:4222'] },
    gateway: { home: '/home/rune/agents/rune', stopGraceMs: 45_000 },
    watch: { heal: true, restarts: 5 },
    allow: { operator: [...COMMAND_NAMES, 'jobs', 'own-jobs'], unproven: ['ping', 'status'] },
  });
});

test.for(['', '# nothing yet\n', '---\n', 'nats:\ngateway:\nwatch:\nallow:\n'])(
  'an empty file or block (%j) is the default',
  async (source) => {
    expect(await load(source)).toMatchObject({ hasFile: true, namesGateway: false, watch: { restarts: 3 } });
  },
);

test.for([
  ['watch:\n  every: 5s\n  failurs: 3\n', ':3: watch.failurs is not a known key. Did you mean failures?'],
  ['name: a\nGateway:\n  Stop_Grace: 30\n', ':3: gateway.stop_grace must be a number and a unit'],
  ['watch: { heal: maybe }\n', ':1: watch.heal must be true or false'],
  ['allow:\n  clomp:\n    - ping\n    - restart\n', ':4: allow.clomp.1 must be one of'],
  ['allow:\n  all: all\n', ":2: allow.all must be unproven or a sender's name"],
  ['nats:\n  token: ${NOT_SET}\n', ':2: ${NOT_SET} is not set'],
  ['nats: { token: ${X} }\n', ':1: inside { } or [ ], a ${VAR} needs quotes'],
  ['nats:\n\ttoken: FAKESECRET\n', ':2: a tab indents'],
  ['nats:\n  token: "FAKESECRET\n', 'a closing quote'],
  ['nats:\n  servers: http://u:FAKESECRET@mink\n', ':2: nats.servers.0 must be a NATS URL'],
  ['name: a\nname: b\n', ':2: this key is given twice'],
  [
    'gateway:\n  kind: service\n  start: x\n',
    ':2: gateway.kind is service, which needs either unit, or start and pid_file',
  ],
  ['gateway:\n  pid_file: x\n', ':2: gateway.pid_file belongs to kind: service'],
  ['```yaml\nname: a\n```\n', ':1: this is a Markdown fence'],
  ['name:\u00a0a\nwatch: {}\n', ':1: this line has a no-break space'],
  ['just words', ':1: the file must be a block of keys'],
  [`a: ${'['.repeat(100)}${']'.repeat(100)}`, 'nested deeper'],
  [`a: ${'['.repeat(100_000)}`, ':1: this is nested deeper'],
  [Buffer.from('name: rune', 'utf16le'), 'Save it as UTF-8'],
  ['#'.repeat(300_000), 'over 256 KiB'],
] as const)('a faulty file is refused with its line, and never its secret (%#)', async ([source, expected]) => {
  const error = await load(source).catch((thrown) => thrown);
  expect(error).toMatchObject({ code: 'config', message: expect.stringContaining(expected) });
  expect(error.message).not.toContain('FAKESECRET');
});

test('any text is read or refused as a config error', async () => {
  const folder = scratch();
  const pieces = fc.constantFrom(
    'name',
    'nats',
    'allow',
    'watch',
    ': ',
    '\n',
    '  ',
    '- ',
    '[',
    ']',
    '{',
    '}',
    '"',
    '&a ',
    '*a',
    '<<',
    '${A}',
    '1',
    '? ',
    '!!set ',
    '__proto__',
    ',',
  );
  await fc.assert(
    fc.asyncProperty(fc.array(pieces, { maxLength: 14 }), async (parts) => {
      expect(
        await load(parts.join(''), {}, {}, folder).then(
          () => 'config',
          ({ code }) => code,
        ),
      ).toBe('config');
    }),
    { numRuns: 300 },
  );
});

test('flags beat the environment, which beats the file', async () => {
  const env = { NATS_URL: 'a:1,tls://b', HERMES_HOME: '/env' };
  expect(await load(TYPICAL, env)).toMatchObject({
    nats: { servers: ['nats://a:1', 'tls://b:4222'] },
    gateway: { home: '/env' },
  });
  expect(await load(TYPICAL, env, { nats: 'c', hermesHome: '/flag', name: 'clomp' })).toMatchObject({
    name: 'clomp',
    nats: { servers: ['nats://c:4222'] },
    gateway: { home: '/flag' },
  });
});

test('a login comes whole from one place, and never stays in a URL', async () => {
  const file = 'nats: { nkey: keys/rune.nk, sender: rune }';
  const { nats } = await load(file, { NATS_USER: 'bot', NATS_PASSWORD: 'pw' });
  expect([nats.user, nats.password, nats.nkey, nats.sender]).toEqual(['bot', 'pw', undefined, undefined]);
  expect(await load(undefined, {}, { nats: 'nats://bot:p%40ss@mink' })).toMatchObject({
    nats: { servers: ['nats://mink:4222'], user: 'bot', password: 'p@ss' },
    secrets: ['p@ss'],
  });
  expect((await load('nats: { user: bot, password: 0123 }')).nats.password).toBe('0123');
});

test('${VAR} comes from the environment, then .env, then its default, and $${VAR} is left for the shell', async () => {
  const folder = scratch();
  write(join(folder, '.env'), '\uFEFFexport A="saved"\r\nB=saved\r\nOTHER=zzotherplain77');
  const { gateway, secrets } = await load(
    'gateway:\n  check: echo ${A} ${B} ${C:-usual} $${D}',
    { B: 'exported' },
    {},
    folder,
  );
  expect(gateway.check).toBe('echo saved exported usual ${D}');
  expect(secrets).toContain('zzotherplain77');
});

test('an unknown key hides no other mistake', async () => {
  const source = 'nmae: rune\nwatch:\n  evry: 5s\n  failures: many\ngateway:\n  health_url: nowhere\n';
  await expect(load(source)).rejects.toThrow(
    /:1: nmae .*\n.*:3: watch.evry .*\n.*:4: watch.failures .*\n.*:6: gateway/,
  );
});
