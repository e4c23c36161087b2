import { isUtf8 } from 'node:buffer';
import { readdir } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { readText, statIfPresent } from '@agent-cpr/files';
import { MeshError, messageOf } from '@agent-cpr/protocol';
import { recordsOfPluginFile, type RecordOptions, type TaskRecord } from './plugin-records.ts';

export const PLUGIN_FOLDER = 'a2a_conversations';
const FILE_BYTES_MAX = 32 * 1024 * 1024;
const FILES_MAX = 100_000;

export interface ImportProblem {
  file: string;
  line?: number;
  message: string;
}

/** The Markdown files at this path: itself, those in it, and those in its folders. */
export async function pluginFiles(path: string): Promise<string[]> {
  if (!(await statIfPresent(path)))
    throw new MeshError('usage', `There is nothing to read at ${path}.`, {
      nextStep: `Name the plugin's folder, which is ~/.hermes/${PLUGIN_FOLDER} of the user who ran it.`,
    });
  const files: string[] = [];
  const visit = async (at: string, depth: number): Promise<void> => {
    if (!(await statIfPresent(at))?.isDirectory()) {
      if (depth === 0 || /\.md$/i.test(at)) files.push(at);
      if (files.length > FILES_MAX)
        throw new MeshError('usage', `${path} holds over ${FILES_MAX} files.`, { nextStep: 'Import it peer by peer.' });
    } else if (depth < 2)
      for (const name of await namesIn(at)) if (!name.startsWith('.')) await visit(join(at, name), depth + 1);
  };
  await visit(path, 0);
  return files;
}

async function namesIn(folder: string): Promise<string[]> {
  try {
    return (await readdir(folder)).sort();
  } catch (error) {
    throw new MeshError('failed', `Cannot list ${folder} (${messageOf(error)}).`, {
      nextStep: 'Run as the user who owns it.',
    });
  }
}

/** Never throws: whatever is left out comes back as a problem. */
export async function readPluginFile(
  file: string,
  options: RecordOptions,
): Promise<{ records: TaskRecord[]; problems: ImportProblem[] }> {
  try {
    const day = /\d{4}-\d\d-\d\d/.exec(basename(file))?.[0];
    if (day === undefined) throw new Error('Its name gives no date. Name it as the plugin does: YYYY-MM-DD.md.');
    const read = await readText(file, FILE_BYTES_MAX);
    if (!read) throw new Error('It is gone, or is a broken link.');
    const { records, problems } = recordsOfPluginFile(read.text, day, options);
    const encoding = isUtf8(read.bytes) ? [] : [{ file, message: 'It is not all UTF-8. Save it as UTF-8.' }];
    return { records, problems: [...encoding, ...problems.map((problem) => ({ file, ...problem }))] };
  } catch (error) {
    return { records: [], problems: [{ file, message: messageOf(error) }] };
  }
}
