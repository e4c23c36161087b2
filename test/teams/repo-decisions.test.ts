import fc from 'fast-check';
import { expect, test } from 'vitest';
import { decidePush } from '../../packages/teams/src/repo/decide.ts';
import { detectCommands } from '../../packages/teams/src/repo/detect.ts';
import { fitsPattern } from '@agent-cpr/protocol';
import { addedText } from '../../packages/teams/src/repo/scan.ts';
import { secretJudge } from '../../packages/teams/src/repo/secrets.ts';

test('only verified work reaches the upstream, and work that broke the tests reaches nothing', () => {
  const outcome = fc.constantFrom('passed', 'failed', 'absent');
  const push = fc.constantFrom('branch', 'upstream', 'none');
  fc.assert(
    fc.property(fc.record({ push, hasRemote: fc.boolean(), before: outcome, after: outcome }), (facts) => {
      const { action, isVerified } = decidePush(facts);
      const isAllowed = facts.hasRemote && facts.push !== 'none';
      expect(isVerified).toBe([facts.before, facts.after].every((result) => result === 'passed'));
      expect(action === 'push-upstream').toBe(isAllowed && isVerified && facts.push === 'upstream');
      expect(action !== 'keep').toBe(isAllowed && (isVerified || facts.before !== 'passed'));
    }),
    { numRuns: 500 },
  );
});

test('a star in a pattern stands for any text, and nothing else is special', () => {
  const text = (...units: string[]) => fc.string({ unit: fc.constantFrom(...units), maxLength: 6 });
  fc.assert(
    fc.property(text('a', '.'), text('a', '.', '*'), (name, pattern) => {
      const expected = new RegExp(`^${pattern.replaceAll('.', '\\.').replaceAll('*', '.*')}$`);
      expect(fitsPattern(name, pattern)).toBe(expected.test(name));
    }),
    { numRuns: 1000 },
  );
});

test('every added line is found with its number, also one that looks like a header', () => {
  const line = fc.oneof(fc.string(), fc.constantFrom('++ b/other', '@@ -1 +9 @@', 'commit abc', 'diff --git'));
  fc.assert(
    fc.property(fc.array(line), (lines) => {
      const log = [
        'commit c1',
        'diff --git a/f b/f',
        '+++ b/f',
        '@@ -1 +3,2 @@',
        '-old',
        ...lines.map((text) => `+${text}`),
      ];
      const expected = lines.map((text, index) => ({ commit: 'c1', place: `f, line ${index + 3}`, text }));
      expect([...addedText(log.join('\n'))].slice(1)).toEqual(expected);
    }),
  );
});

const MANIFEST = '{"scripts":{"test":"vitest"}}';

test.for<[Record<string, string>, string | null, string | null]>([
  [{ 'package.json': `\ufeff${MANIFEST}` }, null, 'npm test'],
  [{ 'package.json': MANIFEST, 'package-lock.json': '' }, 'npm ci', 'npm test'],
  [{ 'package.json': MANIFEST, 'pnpm-lock.yaml': '' }, 'pnpm install', 'pnpm test'],
  [{ 'package.json': MANIFEST, 'bun.lock': '' }, 'bun install', 'bun run test'],
  [{ 'package.json': '{"packageManager":"yarn@4.0.0"}' }, 'yarn install', null],
  [{ 'package.json': '{"scripts":{"test":"echo \\"Error: no test specified\\" && exit 1"}}' }, null, null],
  [{ 'package.json': 'null', 'go.mod': '' }, 'go mod download', 'go test ./...'],
  [{ 'package.json': '{', 'Cargo.toml': '' }, 'cargo fetch', 'cargo test'],
  [{ 'pyproject.toml': '', 'poetry.lock': '', tests: '' }, 'poetry install', 'poetry run pytest'],
  [{ 'test_app.py': '' }, null, 'python3 -m pytest'],
  [{ Makefile: 'all:\r\ncheck: all\r\n' }, null, 'make check'],
  [{ Makefile: 'test := 1\n', tests: '' }, null, null],
])('the commands for %j are %s and %s', ([files, setup, command]) => {
  expect(detectCommands(new Map(Object.entries(files)))).toEqual({ setup, test: command });
});

const MADE_UP = 'q7Zk2Lm9Xw4Rt8Bn3Vc6Hy1Jd5Fg0Ps2Ae7U';
const holdsSecret = secretJudge(['open-sesame-77', 'test']);

test.for([
  `const key = 'ghp_${MADE_UP}';`,
  `ANTHROPIC_API_KEY=sk-ant-${MADE_UP}`,
  `id = ${'AKIA'}Q7ZK2LM9XW4RT8BN`,
  `bot("123456789:${MADE_UP}")`,
  `  "client_secret": "${MADE_UP}",`,
  `DB_PASSWORD=${MADE_UP}`,
  `postgres://app:${MADE_UP}@db/app`,
  `-----BEGIN OPENSSH ${'PRIVATE'} KEY-----\r`,
  `login("${Buffer.from('open-sesame-77').toString('base64')}")`,
])('%s holds a secret', (line) => expect(holdsSecret(line)).toBe(true));

test.for([
  'token = getToken()',
  'const accessToken = readAccessTokenFromRequestHeaders;',
  'secret = base64Sha256Hmac2Digest(body)',
  'password: string;',
  "test('login', () => login({ password: 'hunter2' }));",
  'API_KEY=${API_KEY}',
  'postgres://user:password@localhost/db?sslmode=disable',
  `"integrity": "sha512-${MADE_UP}${MADE_UP}==",`,
  `resolved "https://example.org/js-tokens/-/js-tokens-4.0.0.tgz#19203fb59991df98e3a287050d4647cdeaf32499"`,
  `if (pem.startsWith('-----BEGIN ${'PRIVATE'} KEY-----')) return;`,
  `${'AKIA'}IOSFODNN7EXAMPLE`,
])('%s is ordinary code', (line) => expect(holdsSecret(line)).toBe(false));
