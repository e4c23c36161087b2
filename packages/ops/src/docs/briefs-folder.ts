import { basename, join } from 'node:path';
import { messageOf } from '@agent-cpr/protocol';
import { BRIEF_BYTES_MAX, parseBrief, type Brief } from './brief.ts';
import { listMarkdown, readMarkdown } from './markdown-files.ts';

/** A folder's own notes, and templates. */
const NO_BRIEF = /^(_|readme\.|template\.)/i;

export interface BriefsFolder {
  briefs: (Brief & { file: string })[];
  faults: { file: string; message: string }[];
}

export async function readBriefs(folder: string): Promise<BriefsFolder> {
  const briefs = new Map<string, Brief & { file: string }>();
  const faults: BriefsFolder['faults'] = [];
  for (const file of (await listMarkdown(folder)).filter((path) => !NO_BRIEF.test(basename(path)))) {
    try {
      const brief = parseBrief(file, await readMarkdown(join(folder, file), BRIEF_BYTES_MAX));
      if (brief.isDraft || !brief.text) continue;
      const twin = briefs.get(brief.key);
      if (twin) faults.push({ file, message: `It has the same id or name as ${twin.file}. Give it an id of its own.` });
      else briefs.set(brief.key, { ...brief, file });
    } catch (error) {
      faults.push({ file, message: messageOf(error) });
    }
  }
  return { briefs: [...briefs.values()], faults };
}
