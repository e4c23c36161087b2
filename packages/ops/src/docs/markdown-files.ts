import { isUtf8 } from 'node:buffer';
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { readText } from '@agent-cpr/files';
import { MeshError, systemCodeOf } from '@agent-cpr/protocol';

export const FILES_MAX = 2000;
const DEPTH_MAX = 8;
export const MARKDOWN_ENDING = /\.(md|markdown|mdown|mdx)$/i;
/** Hidden files, editors' locks and backups, and the copies that sync tools and merges leave. */
const LEFTOVER =
  /^[.#~]|^node_modules$|\.(bak|orig)\.\w+$|sync-conflict|conflicted copy|_(BACKUP|BASE|LOCAL|REMOTE)_\d+/;

export const isMarkdownPath = (path: string): boolean =>
  MARKDOWN_ENDING.test(path) && !path.split('/').some((name) => LEFTOVER.test(name));

/** Paths relative to `folder`, sorted. Links are not followed. */
export async function listMarkdown(folder: string): Promise<string[]> {
  const paths: string[] = [];
  const refuse = (why: string): never => {
    throw new MeshError('config', why, { nextStep: 'Check that ops.yaml names the right folder.' });
  };
  const walk = async (names: string[]): Promise<void> => {
    const here = join(folder, ...names);
    if (names.length > DEPTH_MAX) refuse(`${here} is over ${DEPTH_MAX} folders deep.`);
    const entries = await readdir(here, { withFileTypes: true }).catch((error: unknown) =>
      refuse(`Cannot read the folder ${here} (${systemCodeOf(error) ?? 'unknown error'}).`),
    );
    for (const entry of entries) {
      if (entry.isDirectory() && !LEFTOVER.test(entry.name)) await walk([...names, entry.name]);
      else if (entry.isFile() && isMarkdownPath(entry.name)) paths.push([...names, entry.name].join('/'));
      if (paths.length > FILES_MAX) refuse(`${folder} holds over ${FILES_MAX} Markdown files.`);
    }
  };
  await walk([]);
  return paths.sort();
}

export async function readMarkdown(path: string, bytesMax: number): Promise<string> {
  const file = await readText(path, bytesMax);
  if (!file) throw new MeshError('not_found', `There is no file ${path}.`, { nextStep: 'Check its name.' });
  return markdownText(path, file.bytes);
}

export function markdownText(path: string, bytes: Uint8Array): string {
  if (bytes.includes(0) || !isUtf8(bytes)) throw new MeshError('failed', `${path} is not UTF-8. Save it as UTF-8.`);
  return new TextDecoder().decode(bytes);
}
