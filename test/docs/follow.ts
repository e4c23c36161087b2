import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { isRecord } from '@agent-cpr/protocol';
import { transformSync } from 'esbuild';
import { parse, stringify } from 'yaml';
import { eventually, write } from '../support/scratch.ts';
import type { Block } from './manual.ts';
import { linesOf } from './shell.ts';
import { treatmentOf } from './treatment.ts';

/** Where examples run. */
export interface Host {
  /** The working folder. */
  home: string;
  configFolder: string;
  /** What the test has in place of an address or an id in the manual. */
  replacements: Map<string, string>;
  /** What must be so before a line that starts with these words. */
  before?: Record<string, () => Promise<unknown>>;
  /** Runs a script in `home`, with the project's programs on PATH. */
  shell(script: string): Promise<{ ok: boolean; output: string }>;
}

/** These only look, so a reader who came too early would look again. */
const LOOKS = /^(npx )?cpr (fleet|status|ping|doctor)\b/;

/** Makes the replacements, and refuses any URL that is then not one of the test's own. */
function localised(text: string, { replacements }: Host) {
  const result = [...replacements].reduce((sofar, [from, to]) => sofar.replaceAll(from, to), text);
  const own = [...replacements.values()];
  const foreign = result.match(/(?<=\w:\/\/)[^\s/'",]+/g)?.find((address) => !own.some((to) => to.endsWith(address)));
  if (foreign) throw new Error(`It would reach ${foreign}. Give the test a replacement, or mark it as not run.`);
  return result;
}

function merged(old: unknown, added: unknown): unknown {
  if (!isRecord(old) || !isRecord(added)) return added;
  return { ...old, ...Object.fromEntries(Object.keys(added).map((key) => [key, merged(old[key], added[key])])) };
}

export function addToYaml(file: string, text: string) {
  write(file, stringify(merged(existsSync(file) && parse(readFileSync(file, 'utf8')), parse(text))));
}

async function succeed(host: Host, script: string) {
  const { ok, output } = await host.shell(script);
  if (!ok) throw new Error(`This failed:\n${script}\n\n${output}`);
  return output;
}

async function runLines(block: Block, host: Host) {
  let [exports, output] = ['', ''];
  for (const { text } of linesOf(block)) {
    for (const [start, prepare] of Object.entries(host.before ?? {})) if (text.startsWith(start)) await prepare();
    // In a clone, npx finds the same program.
    const script = exports + localised(text, host).replace(/^npx /, '');
    if (text.startsWith('export ')) exports = `${script}\n`;
    else output += await (LOOKS.test(text) ? eventually(() => succeed(host, script), 15_000) : succeed(host, script));
  }
  return output;
}

/** The library's page imports and connects once, and its later examples go on from there. */
function runModule({ text }: Block, host: Host) {
  const source = [
    /^import /m.test(text) ? '' : "import { connect, readReply } from 'agent-cpr';",
    text.includes('const client') ? '' : 'const client = await connect();',
    localised(text, host),
    'await client.close();',
  ];
  write(join(host.home, 'example.mjs'), transformSync(source.join('\n'), { loader: 'ts' }).code);
  return succeed(host, 'node example.mjs');
}

/** Does with a block what a reader would, and returns what that printed. */
export async function follow(block: Block, host: Host) {
  const { saveAs, addTo } = block.mark;
  try {
    if (saveAs) write(join(host.home, saveAs), localised(block.text, host));
    if (addTo) addToYaml(join(host.configFolder, addTo), localised(block.text, host));
    if (treatmentOf(block) !== 'run') return '';
    return await (block.language === 'ts' ? runModule(block, host) : runLines(block, host));
  } catch (cause) {
    throw new Error(`${block.place}: ${(cause as Error).message}`, { cause });
  }
}
