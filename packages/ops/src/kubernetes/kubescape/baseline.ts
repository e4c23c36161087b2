import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { SEVERITIES } from '@agent-cpr/calls';
import { isNewerFormat, readText, writeAtomically } from '@agent-cpr/files';
import { MeshError, parseJson } from '@agent-cpr/protocol';
import * as z from 'zod';
import type { Entry } from './triage.ts';

const FORMAT = 1;
const BYTES_MAX = 256 * 2 ** 20;

const baselineSchema = z.object({
  format: z.literal(FORMAT),
  entries: z.array(
    z.object({
      control: z.string(),
      resource: z.string(),
      severity: z.enum(SEVERITIES),
      message: z.string(),
      firstDay: z.int(),
      lastDay: z.int(),
      isFixed: z.boolean(),
    }),
  ),
});

/** Each cluster has its own, so that a scan of one never shows another's findings as fixed. */
export function baselinePath(stateFolder: string, target: string): string {
  const suffix = target && `-${createHash('sha256').update(target).digest('hex').slice(0, 12)}`;
  return join(stateFolder, `baseline${suffix}.json`);
}

/** Undefined when the file is damaged. */
export async function readBaseline(path: string): Promise<Entry[] | undefined> {
  const file = await readText(path, BYTES_MAX);
  if (!file) return [];
  const stored = parseJson(file.text);
  if (isNewerFormat(stored, FORMAT))
    throw new MeshError('failed', `${path} was written by a newer agent-cpr, and is left as it is.`, {
      nextStep: 'Upgrade, or remove the file to start a new baseline.',
    });
  return baselineSchema.safeParse(stored).data?.entries;
}

export async function writeBaseline(path: string, entries: readonly Entry[]): Promise<void> {
  await writeAtomically(path, `${JSON.stringify({ format: FORMAT, entries })}\n`);
}
