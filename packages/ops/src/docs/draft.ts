import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { isMissing, RecordFile } from '@agent-cpr/files';
import * as z from 'zod';
import type { OpsContext } from '../core/types.ts';
import { shortHash, type Brief } from './brief.ts';
import { slugOf } from './post.ts';
import { mustRead, mustWrite } from './state.ts';

const draftSchema = z.object({
  /** Of what it was written from. */
  hash: z.string(),
  brief: z.string().optional(),
  post: z.string().optional(),
  bad_answers: z.number().default(0),
  /** Why it was given up. */
  refusal: z.string().optional(),
});
type Progress = z.infer<typeof draftSchema>;

/** How far one brief has got. With it, a retry sends the same file under the same name, and asks no model again. */
export interface Draft {
  fileName: string;
  date: string;
  progress: Progress;
  save(change: Partial<Progress>): Promise<void>;
}

export async function openDraft({ stateFolder, nowMs }: OpsContext, brief: Brief): Promise<Draft> {
  const folder = join(stateFolder, 'drafts');
  const records = await readdir(folder).catch((error: unknown): string[] => {
    if (isMissing(error)) return [];
    throw error;
  });
  const ending = `.${brief.key}.json`;
  const wanted = `${new Date(nowMs).toISOString().slice(0, 10)}-${slugOf(brief.title)}`;
  const free = records.some((name) => name.startsWith(`${wanted}.`)) ? `${wanted}-${brief.key.slice(0, 6)}` : wanted;
  const stem = records.find((name) => name.endsWith(ending))?.slice(0, -ending.length) ?? free;

  const record = new RecordFile(join(folder, stem + ending), draftSchema);
  const stored = await mustRead(record);
  const hash = shortHash(`${brief.title}\n${brief.text}`);
  const progress = stored?.hash === hash ? stored : { hash, bad_answers: 0 };
  const save: Draft['save'] = (change) => mustWrite(record, Object.assign(progress, change));
  return { fileName: `${stem}.md`, date: stem.slice(0, 10), progress, save };
}
