import { transformSync } from 'esbuild';
import { expect, test } from 'vitest';
import { checkMention, parseCommand } from './commands.ts';
import { loadJson, loadYaml } from './documents.ts';
import { codeSpansOf, PAGES, readPage, type Block, type Page } from './manual.ts';
import { linesOf } from './shell.ts';
import { treatmentOf } from './treatment.ts';

/** A variable stands for a value that passes as a name and as a number. */
const withValue = (word: string) => word.replace(/^\$\w+$/, '1');

async function checkBlock(block: Block) {
  if (treatmentOf(block) === 'exempt') return;
  if (block.language === 'yaml') await loadYaml(block.text);
  else if (block.language === 'json') loadJson(block.text);
  else if (block.language === 'ts') transformSync(block.text, { loader: 'ts' });
  else for (const { commands } of linesOf(block)) for (const words of commands) parseCommand(words.map(withValue));
}

async function faultsOf(page: Page) {
  const checks = [
    ...page.blocks.map((block) => [block.place, () => checkBlock(block)] as const),
    ...codeSpansOf(page).map((span) => [`\`${span}\``, async () => checkMention(span)] as const),
  ];
  const faults: string[] = [];
  for (const [place, check] of checks) await check().catch(({ message }) => faults.push(`${place}: ${message}`));
  return faults;
}

test.for(PAGES)('in $path, the real definitions take each command, and the real loaders each file', async (page) => {
  expect(await faultsOf(page)).toEqual([]);
});

const fenced = (language: string, text: string) => `\`\`\`${language}\n${text}\n\`\`\`\n`;

test.for([
  [fenced('sh', 'cpr cron lsit'), 'unknown command'],
  [fenced('sh', 'cpr status'), 'missing required argument'],
  [fenced('sh', 'cpr logs rune --lines 5000'), '--lines'],
  [fenced('sh', 'cpt status rune'), 'is no program'],
  [fenced('sh', 'sudo -u rune cpr install --force-it'), 'unknown option'],
  [fenced('sh', 'echo "a | b" | npx cpr ask clomp - --urgent # why not'), "unknown option '--urgent'"],
  [fenced('sh', 'a2a send bob'), 'BODY is required'],
  [fenced('sh', 'npm run benchmark'), 'no script'],
  [fenced('console', '$ cpr events --since yesterday\nNothing happened.'), 'is invalid'],
  [`<!-- example: not run, no forge -->\n${fenced('sh', 'ID=$(cpr ops fix)')}`, 'missing required argument'],
  [`<!-- example: on rune -->\n${fenced('sh', 'sudo cpr install')}`, 'cannot run on rune'],
  [fenced('yaml', 'watch: { haal: true }'), 'haal'],
  [fenced('yaml', 'bridge: { port: high }'), 'port'],
  [fenced('yaml', 'jobs: { a: { schedule: sometimes, script: date } }'), 'sometimes'],
  [fenced('yaml', 'digest: { discs: {} }'), 'discs'],
  [fenced('json', '{"state": "done", "answer": "Yes."}'), 'state'],
  [fenced('', 'cpr fleet'), 'nothing checks'],
  [fenced('toml', 'name = 1'), 'nothing checks'],
  ['Run `cpr cron\nstop JOB`.', 'no command "stop"'],
  ['Run `cpr halt --everywhere`.', 'takes no --everywhere'],
])('this is a fault: %j', async ([text, fault]) => {
  expect(await faultsOf(readPage('page.md', text))).toEqual([expect.stringContaining(fault)]);
});

test('a mark holds for one block, and needs its reason', () => {
  const block = fenced('sh', 'cpr fleet');
  const { blocks } = readPage('page.md', `<!-- example: not run, it is slow -->\n${block}\n${block}`);
  expect(blocks.map(treatmentOf)).toEqual(['parse', 'run']);
  expect(() => readPage('page.md', `<!-- example: exempt -->\n${block}`)).toThrow('page.md:1');
});
