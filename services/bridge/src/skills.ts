import { readdir } from 'node:fs/promises';
import { basename, join } from 'node:path';
import type { BridgeBeat } from '@agent-cpr/calls';
import { readText } from '@agent-cpr/files';
import { parseHermesYaml } from '@agent-cpr/hermes';
import type { BridgeSettings } from '@agent-cpr/peers';
import { isRecord } from '@agent-cpr/protocol';
import { createRedactor } from '@agent-cpr/redact';
import type { Logger } from '@agent-cpr/runtime';

const FOLDER_DEPTH_MAX = 3;
const FOLDERS_MAX = 5000;
const FILE_BYTES_MAX = 1024 * 1024;
const DESCRIPTION_CHARS_MAX = 1000;

type Skills = NonNullable<BridgeBeat['skills']>;

/** The skills that the owner lists, each with the description at the top of its SKILL.md. Nothing else of it is shown. */
export async function shownSkills(
  { skills, hermesHome, backend, secrets }: Pick<BridgeSettings, 'skills' | 'hermesHome' | 'backend' | 'secrets'>,
  log: Pick<Logger, 'warn'>,
): Promise<Skills> {
  if (skills.length === 0) return [];
  const known = hermesHome === undefined ? undefined : await descriptionsUnder(join(hermesHome, 'skills'));
  const redactor = createRedactor(secrets);
  return [...new Set(skills)].map((name) => {
    const description = known?.get(name.toLowerCase());
    if (description === undefined && backend.kind === 'hermes')
      log.warn(`bridge.skills lists ${name}, for which the Hermes home has no SKILL.md. It has no description.`);
    return { name, description: redactor.text(description ?? '').slice(0, DESCRIPTION_CHARS_MAX) };
  });
}

/** By the folder's name and by the stated name, in lower case. */
async function descriptionsUnder(root: string): Promise<Map<string, string>> {
  const found = new Map<string, string>();
  const folders = [{ path: root, depth: 0 }];
  for (const { path, depth } of folders) {
    const entries = await readdir(path, { withFileTypes: true }).catch(() => []);
    const file = entries.find(({ name }) => name.toLowerCase() === 'skill.md');
    if (file) {
      const text = (await readText(join(path, file.name), FILE_BYTES_MAX).catch(() => undefined))?.text;
      const { name, description } = frontMatterOf(text ?? '');
      for (const key of [basename(path), name])
        if (typeof key === 'string' && !found.has(key.toLowerCase()))
          found.set(key.toLowerCase(), typeof description === 'string' ? description.trim() : '');
    } else if (depth < FOLDER_DEPTH_MAX && folders.length < FOLDERS_MAX) {
      const inner = entries.filter((entry) => !entry.isFile() && !entry.name.startsWith('.'));
      folders.push(...inner.map(({ name }) => ({ path: join(path, name), depth: depth + 1 })));
    }
  }
  return found;
}

function frontMatterOf(text: string): Record<string, unknown> {
  const [, yaml = ''] = /^\s*---[ \t]*\n([^]*?)\n---/.exec(text.replace(/\r\n?/g, '\n')) ?? [];
  try {
    const { value } = parseHermesYaml(yaml);
    return isRecord(value) ? value : {};
  } catch {
    return {};
  }
}
