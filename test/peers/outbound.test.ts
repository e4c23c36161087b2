import { chmodSync, symlinkSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { loadConfig } from '@agent-cpr/config';
import { createOutboundGuard } from '@agent-cpr/peers';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { scratch, write } from '../support/scratch.ts';

const DIARY = 'Tonight I told Marta that the "café" on Quince Street\nis closing, and she cried for an hour.';
const MEMORY = 'The owner is quietly interviewing at another company and has told nobody at work.';

async function setUp(bridge: object = { private: ['notes'] }) {
  const home = scratch();
  const hermes = join(home, '.hermes');
  const diary = write(
    join(home, 'notes/2026/diary.md'),
    `\ufeff# Diary\r\n\r\n${DIARY}\r\nThe safe opens with 4471-zebra\r\n`,
  );
  write(join(hermes, 'memories/MEMORY.md'), `The backup runs at 02:10 every night on mink.\n§\n${MEMORY}`);
  write(join(hermes, '.env'), 'SOME_KEY=planted-in-dotenv\n');
  const config = write(join(home, 'config.yaml'), JSON.stringify({ name: 'rune', gateway: { home: hermes }, bridge }));
  const { check } = createOutboundGuard(await loadConfig({ config, hermesHome: hermes }));
  return { home, hermes, diary, check, flagsOf: async (text: string) => (await check({ text })).flags };
}

describe('secrets', () => {
  test.each([
    ['{"password": "hunter two"}', 'hunter'],
    ['Authorization: Bearer abcDEF123456', 'abcDEF'],
    [`use sk-proj-${'aB3'.repeat(9)}`, 'aB3'],
    [`github_pat_${'aB3'.repeat(9)}`, 'aB3'],
    ['+AWS_SECRET_ACCESS_KEY=wJalrXUtnFEMI/K7MDENG', 'wJalr'],
    ['postgres://me:swordfish@localhost/db', 'swordfish'],
    ['+const token = "swordfish";', 'swordfish'],
    ['password = swordfish', 'swordfish'],
    ['password: string = "swordfish"', 'swordfish'],
    ['Server=db;Password=swordfish;', 'swordfish'],
    ['const token = `swordfish`;', 'swordfish'],
    ['The password: swordfish, as before', 'swordfish'],
    ['token: abc123', 'abc123'],
    ['https://example.com/?q=a&key=swordfish', 'swordfish'],
    ['it is planted-in-\u200bdotenv', 'planted'],
    ['it is planted-for-a-caller', 'planted'],
  ])('are taken out of %j', async (text, secret) => {
    const { check } = await setUp({ callers: { friend: { token: 'planted-for-a-caller' } } });
    const checked = await check({ text });
    expect(checked.text).not.toContain(secret);
    expect(checked.flags).toEqual(['redacted']);
  });

  test('are not seen in an ordinary diff', async () => {
    const text = [
      'diff --git a/a.ts b/a.ts\nindex 3f2a9c1..8b7d0e4 100644',
      '-const token = getToken();\r',
      '+const token = await auth.getToken(user);\r',
      '+  password: string;',
      '+  token: claim?.token ?? null, headers: { authorization: `Bearer ${key}` },',
      '+const isToken = (value: string) => true;',
      '+  apiKey: process.env.API_KEY,',
      '+  if (token === expected) login({ token: accessToken, secret: secret });',
      '+    self.token = token',
      '+    password = os.environ["DB_PASSWORD"]',
      '+    client = Client(api_key=api_key, token=args.token)',
      '+def login(user: str, password: str) -> None:',
      '+\ttoken := next()',
      ' git@example.com:a/b.git ops@example.com https://example.com/search?q=disk&page=2',
    ].join('\n');
    expect(await (await setUp()).check({ text })).toEqual({ text, flags: [] });
  });

  test('are taken out of parts and artifacts, and other bytes stay as they are', async () => {
    const { check, hermes } = await setUp();
    await check({ text: '' });
    write(join(hermes, '.env'), 'NEW_KEY=planted-later-on\n');
    const secret = 'planted-later-on planted-in-dotenv';
    const image = { raw: Buffer.from([0xff, 0, 27, 13]).toString('base64') };
    const parts = [{ text: secret }, { data: [secret] }, { raw: btoa(secret), filename: secret }, image];
    const safe = '[redacted] [redacted]';
    const left = [{ text: safe }, { data: [safe] }, { raw: btoa(safe), filename: '[redacted]' }, image];
    expect(await check({ text: '', parts, artifacts: [{ name: secret, parts }] })).toEqual({
      ...{ text: '', parts: left, flags: ['redacted'] },
      artifacts: [{ name: '[redacted]', parts: left }],
    });
  });
});

describe('private files', () => {
  const SPELLINGS: ((text: string) => string)[] = [
    (text) => text.toUpperCase(),
    (text) => text.replace(/\s/g, '\n>   '),
    (text) => text.replace(/\S+/g, '**$&**'),
    (text) => text.replaceAll(' ', ' \x1b[1m'),
    (text) => JSON.stringify(JSON.stringify({ text })).replaceAll('é', '\\u00e9'),
    (text) => text.normalize('NFD'),
    (text) => encodeURIComponent(text),
    (text) => Buffer.from(text).toString('base64').replace(/.{76}/g, '$&\n'),
  ];

  test('are found from any passage, however it is spelt', async () => {
    const { flagsOf } = await setUp();
    await fc.assert(
      fc.asyncProperty(fc.nat(DIARY.length - 50), fc.constantFrom(...SPELLINGS), async (start, spell) => {
        expect(await flagsOf(`Here: ${spell(DIARY.slice(start, start + 50))} Bye.`)).toEqual(['private']);
      }),
    );
    expect(await flagsOf('Well, the safe opens with 4471 Zebra.')).toEqual(['private']);
  });

  test.each([{ raw: Buffer.from(DIARY).toString('base64') }, { data: { words: DIARY.split(' ') } }])(
    'hold back everything when a part quotes one, and are named only to the owner',
    async (part) => {
      const { check, diary } = await setUp();
      expect(await check({ text: 'See the file.', artifacts: [{ parts: [part] }] })).toEqual({
        text: 'Withheld: the text quoted a private file.',
        flags: ['private'],
        withheld: expect.stringContaining(diary),
      });
    },
  );

  test("include Hermes' memory unless the owner says otherwise, and a short answer from it leaves", async () => {
    const { flagsOf } = await setUp();
    expect(await flagsOf(MEMORY)).toEqual(['private']);
    for (const text of ['Yes.', '', 'Diary', 'The backup runs at 02:10 every night on mink.'])
      expect(await flagsOf(text)).toEqual([]);
    expect(await (await setUp({ private_memory: false })).flagsOf(MEMORY)).toEqual([]);
  });

  test('are read again when they change, through links that lead in a circle', async () => {
    const { flagsOf, home, diary } = await setUp();
    symlinkSync(join(home, 'notes'), join(home, 'notes/again'));
    expect(await flagsOf('It is purple-heron.')).toEqual([]);
    write(diary, 'purple-heron\n');
    expect(await flagsOf('It is purple-heron.')).toEqual(['private']);
    write(join(home, 'notes/new.md'), '今天我告诉玛尔塔那家咖啡馆要关门了，她哭了一个小时。');
    expect(await flagsOf('我告诉玛尔塔那家咖啡馆要关门了 她哭了')).toEqual(['private']);
  });

  test('hold back everything while they are too large or cannot be read', async () => {
    const { flagsOf, diary, home } = await setUp();
    truncateSync(diary, 17 * 2 ** 20);
    expect(await flagsOf('Yes.')).toEqual(['unchecked']);
    write(diary, DIARY);
    expect(await flagsOf('Yes.')).toEqual([]);
    // Root can read a file of any mode, but not a link to itself.
    if (process.getuid?.() === 0) symlinkSync('self', join(home, 'notes/self'));
    else chmodSync(diary, 0);
    expect(await flagsOf('Yes.')).toEqual(['unchecked']);
  });
});
