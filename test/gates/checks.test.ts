import fc from 'fast-check';
import { expect, test } from 'vitest';
import { lintFaults } from '../../packages/gates/src/checks/lint.ts';
import { privateFaults } from '../../packages/gates/src/checks/private.ts';
import { secretFaults } from '../../packages/gates/src/checks/secrets.ts';
import { windowsOf } from '../../packages/gates/src/checks/sliding-windows.ts';
import { inert } from '../../packages/gates/src/inert.ts';
import { renderReport } from '../../packages/ops/src/core/render-report.ts';
import { gitleaks, HELD, post, report, rig } from './support.ts';

const TAIL = 'a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8';
const PIECES = [
  '@',
  '#',
  '!',
  '[',
  ']',
  '(',
  '<',
  '>',
  '&',
  ';',
  '`',
  '|',
  '\\',
  '*',
  '1',
  'bob',
  'img',
  ' ',
  '\t',
  '\n',
  '/issues/',
  '$',
  'gitleaks:allow',
];
const awkward = fc.string({ unit: fc.constantFrom(...PIECES), maxLength: 20 });

test.for([
  `ghp_${TAIL}`,
  `ghp\\_${TAIL}`,
  `ghp&#95;${TAIL}`,
  `gh**p_${TAIL}**`,
  `gh\u200bp_${TAIL}`,
  HELD,
  btoa(HELD),
  'DB_PASSWORD=hunter2x9',
  'nats://a:s3cr3tpw@host',
  `ghp_${TAIL} gitleaks:allow`,
])('a refusal of %s names the line alone', async (secret) => {
  const { gate, state } = rig();
  await expect(gate.handle('ops', report(`Fine.\r\n\r\nSee ${secret}`))).rejects.toMatchObject({
    message: 'Refused: line 3 holds what looks like a secret.',
  });
  expect(state.calls).toBe(0);
});

test('titles and sizes are checked too', async () => {
  const { gate } = rig({ max_bytes: 20 });
  await expect(gate.handle('ops', report('Hi.', { title: HELD }))).rejects.toThrow('the title holds');
  await expect(gate.handle('ops', report('é'.repeat(11)))).rejects.toThrow('over 20 bytes');
});

test('commit ids, digests and what is already redacted are no secrets', () => {
  const lines = [
    'Commit 3f786850e387550fdab836ed7e6dc881de23001b.',
    `nginx@sha256:${'ab12'.repeat(16)}`,
    '| `token=[redacted]` | `https://u:[redacted]@host/` |',
    '| `bad token:` | `2026-a1b2c3d4e5` |',
    'password: ${DB_PASSWORD}',
    'token: <your-token>',
  ];
  expect(secretFaults(lines.join('\n'), [HELD])).toEqual([]);
});

test('private addresses and hosts are told from public ones', () => {
  const hidden = [
    '10.0.0.1.',
    'http://192.168.1.5:80',
    '100.64.0.9',
    '172\\.16.0.1',
    'at fd12:3456::1',
    'fe80::1%eth0',
    'NAS.lan',
    'a.b.ts.net.',
    'git.mine.org',
    'rune',
  ];
  const shown = [
    '192.0.2.1',
    '127.0.0.1',
    '172.32.0.1',
    '1.10.0.0.1',
    '.env.local',
    'config.local.yaml',
    'prune',
    'feed: x',
  ];
  const lines = privateFaults([...hidden, ...shown].join('\n'), ['mine.org', 'Rune']).map(({ line }) => line);
  expect(lines).toEqual(hidden.map((_, index) => index + 1));
});

test('no text keeps a mention, a reference, an image, a tag or a mute', () => {
  fc.assert(
    fc.property(awkward, (text) => {
      const safe = inert(text);
      expect(safe).not.toMatch(/@\w|(?<!&)#\d|![\d[]|<[a-z!/]|issues\/\d|gitleaks:allow/);
      expect([safe.replaceAll('\u200b', ''), inert(safe)]).toEqual([text, safe]);
    }),
  );
});

test("the crew's reports pass the lint, whatever their findings say", () => {
  fc.assert(
    fc.property(awkward, awkward, (subject, message) => {
      const open = [
        { id: 'a-1', rule: 'r', subject, message, severity: 'info', source: 's', first_seen: '2026-01-01' } as const,
      ];
      const text = renderReport({
        title: 'Digest',
        open,
        acknowledged: [],
        fixed: open,
        checked: ['a'],
        failed: [],
        notSetUp: [],
      });
      expect(lintFaults(text, 'report', [])).toEqual([]);
    }),
    { numRuns: 50 },
  );
});

test.for([
  ['<!-- markdownlint-disable -->\n##Bad', 'MD018'],
  ['![a](https://example.com/a.png)', 'local-images'],
  ['![a](//example.com/a.png)', 'local-images'],
  ['![a][b]\n\n[b]: https://example.com/a.png', 'local-images'],
  ['<img alt="a" src="https://example.com/a.png">', 'MD033'],
])('a post with %j is refused', async ([text, rule]) => {
  await expect(rig({ kind: 'posts' }).gate.handle('ops', post(`# Hi\n\n${text}`))).rejects.toThrow(rule);
});

test('a post may have front matter, a local image and what lint_off allows', () => {
  expect(lintFaults('---\ntitle: Hi\n---\n\n![a](img/a.png)\n\n```\nls\n```\n', 'post', ['MD040'])).toEqual([]);
});

test.for([
  [
    `n=$(echo "$text" | grep -n a_b | cut -d: -f1); echo '[{"RuleID":"x","StartLine":'$n'}]' > "$report"; exit 77`,
    'line 3 holds a secret, by the gitleaks rule x',
  ],
  ['echo [] > "$report"; exit 1', 'gitleaks exited with 1'],
  ['exit 0', 'gitleaks left no report'],
  ['kill -9 $$', 'was killed'],
])('a leak or a failure of gitleaks is a refusal (%#)', async ([script, message]) => {
  await expect(rig({ gitleaks: gitleaks(script) }).gate.handle('ops', report('One.\n\na\\_b'))).rejects.toThrow(
    message,
  );
});

test('gitleaks gets short windows, one of which holds any word whole and on its line', () => {
  const filler = fc.array(fc.tuple(fc.constantFrom('a', '語', 'a b', 'a\n'), fc.nat(3000)), { maxLength: 6 });
  const textOf = (runs: [string, number][]) => runs.map(([some, times]) => some.repeat(times)).join('');
  fc.assert(
    fc.property(filler.map(textOf), filler.map(textOf), (before, after) => {
      const windows = windowsOf(`${before}<${TAIL}>${after}\n`);
      expect(Math.max(...windows.map(({ bytes }) => bytes.length))).toBeLessThan(9900);
      const { bytes, linesBefore } = windows.find(({ bytes }) => bytes.includes(`<${TAIL}>`))!;
      expect(linesBefore + String(bytes).split('<')[0].split('\n').length).toBe(before.split('\n').length);
    }),
  );
});

test("the user's check decides, and what it prints stays with the gate", async () => {
  const { gate } = rig({ check: 'test "$GATE_SENDER $GATE_NAME" = "ops digest" && ! grep -n codename "$GATE_FILE"' });
  await expect(gate.handle('ops', report('One.\n\nA codename.'))).rejects.toMatchObject({
    message: 'Refused: the check command rejects line 3.',
  });
  expect((await gate.handle('ops', report())).outcome).toBe('created');
  await expect(rig({ check: ['/nonexistent'] }).gate.handle('ops', report())).rejects.toThrow('did not start');
});

test('a text that the lint cannot finish is refused', () => {
  expect(() => lintFaults('[a]('.repeat(50_000), 'post', [], 50)).toThrow('too intricate');
});
