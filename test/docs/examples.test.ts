import { appendFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { chatModel } from '../ops/docs/support.ts';
import { BOT_TOKEN } from '../support/receivers.ts';
import { eventually, freePort, write } from '../support/scratch.ts';
import { addToYaml, follow } from './follow.ts';
import { PAGES, readPage } from './manual.ts';
import { practiceHost } from './practice.ts';

const OVER_HTTP = /^docs\/(bridge|a2a-endpoint|a2a-remote)\.md/;
const OPS = /^docs\/(ops|facts|gates)/;

const pagesOf = (group: RegExp) => PAGES.filter(({ path }) => group.test(path));

/** What the pages take a reader to have. */
const BELONGINGS = {
  '.hermes/cron/jobs.json': JSON.stringify({
    jobs: [{ id: 'd3877b82107d', name: 'news', prompt: 'Go.', schedule: { kind: 'cron', expr: '0 9 * * *' } }],
  }),
  '.hermes/a2a_conversations/clomp/2026-04-01.md':
    '## 10:00:00 | task:t1\n\n**← clomp:** Is the disk full?\n\n**→ reply:** No.\n\n---\n',
  'state.json': JSON.stringify({ current_idx: 1, projects: ['alpha', 'beta'], use_claude: true }),
  'report.md': '# Backups\n\nThe backup of the photos is late.\n',
  'zfs-on-a-budget.md': '# ZFS on a budget\n\nTwo used disks are enough.\n',
};

async function furnishedHost() {
  const host = await practiceHost();
  for (const [path, text] of Object.entries(BELONGINGS)) write(join(host.home, path), text, 0o600);
  return host;
}

test('the README, and each page that has no mesh of its own below, works on a practice mesh', async () => {
  const host = await furnishedHost();
  addToYaml(host.user.configFile, '{ targets: { record: { file: alerts.jsonl } }, alerts: [record] }');
  const rune = join(host.configFolder, 'state/up/cpr/practice/rune');
  host.before = {
    'git diff': () => host.shell('git init -q && git add --intent-to-add report.md'),
    'cpr conversations show': () => host.user.cpr('conversations', 'import'),
    async 'cpr rollback-config'() {
      await eventually(() => expect(readdirSync(join(rune, 'state/agents/rune/last-good'))).toContain('manifest.json'));
      appendFileSync(join(rune, 'hermes/config.yaml'), 'timezone: Europe/Oslo\n');
    },
  };
  const pages = PAGES.filter(({ path }) => !OVER_HTTP.test(path) && !OPS.test(path));
  const printed = await host.followPages(pages, 'nats,cpr,orchestrator,worker,bridge');
  expect(printed).toContain('This is a practice agent');
  expect(printed).toContain('Ready for review');
}, 300_000);

test('the pages on A2A work on a bridge that is its own remote peer', async () => {
  const host = await practiceHost({ FRIEND_TOKEN: BOT_TOKEN });
  const port = await freePort();
  host.replacements
    .set('port: 8081', `port: ${port}`)
    .set('127.0.0.1:8081', `127.0.0.1:${port}`)
    .set('https://friend.example', `http://127.0.0.1:${port}`);
  const printed = await host.followPages(pagesOf(OVER_HTTP), 'nats,orchestrator,bridge');
  expect(printed).toMatch(/^HELLO$/m);
  // Once for curl, which would exit with 0 after a refusal too, and once for cpr.
  expect(printed.match(/HOW FULL IS THE DISK\?/g)?.length).toBeGreaterThanOrEqual(2);
});

test("the ops crew's pages work on a host with a failed unit, and a model on loopback", async () => {
  const [host, model] = [await furnishedHost(), await chatModel('Checksums caught a bad cable.')];
  host.replacements.set('http://127.0.0.1:11434', model.url);
  host.before = {
    'cpr facts show nas': () => host.user.cpr('facts', 'push', '--host', 'nas'),
    async 'cpr ops ack'() {
      const { stdout } = await host.user.cpr('ops', 'run', 'digest', '--json');
      host.replacements.set('disk-full-3f9a01c2d4', JSON.parse(stdout).findings[0].id);
    },
  };
  await host.followPages(pagesOf(OPS), 'nats,orchestrator,worker');
  expect(model.requests).not.toEqual([]);
});

test.for([
  ['sh', 'cpr cron next "every blue moon"', 'This failed'],
  ['sh', 'cpr cron next never | cat', 'This failed'],
  ['ts', "import { conect } from 'agent-cpr';\nconst client = await conect();", 'conect'],
  ['sh', 'cpr ping rune --nats nats://127.0.0.1:1', 'It would reach 127.0.0.1:1'],
])('an example that parses can still fail: %s %j', async ([language, text, fault]) => {
  const [block] = readPage('page.md', `\`\`\`${language}\n${text}\n\`\`\``).blocks;
  await expect(follow(block, await practiceHost())).rejects.toThrow(new RegExp(`^page.md:1: [^]*${fault}`));
});
