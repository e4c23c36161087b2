import { join } from 'node:path';
import { RecordFile } from '@agent-cpr/files';
import type { Board } from '@agent-cpr/hermes';
import * as z from 'zod';
import { settingsPath } from '../core/settings.ts';
import type { Collected, OpsContext } from '../core/types.ts';
import { docsAssignee, openBoard } from './board.ts';
import { cardBodyOf, keyInCard, shortHash, type Brief } from './brief.ts';
import { readBriefs } from './briefs-folder.ts';
import { alone, mustRead, mustWrite } from './state.ts';

const NEW_CARDS_MAX = 100;

const recordSchema = z.object({
  /** By key. The hash is of the text, and knows a brief again after its file is renamed. */
  briefs: z.record(z.string(), z.object({ card: z.string(), hash: z.string().optional() })),
  /** Set while cards are being made, so that the next run knows that the board may be ahead of this record. */
  is_open: z.boolean(),
});
type Known = z.infer<typeof recordSchema>['briefs'];

export async function syncBriefs(context: OpsContext): Promise<Collected> {
  const { briefs, faults } = await readBriefs(settingsPath(context.settings, context.settings.docs.briefs ?? ''));
  return {
    done: await alone(context, () => makeCards(context, briefs)),
    found: faults.map(({ file, message }) => ({ rule: 'bad-brief', subject: file, severity: 'warning', message })),
  };
}

async function makeCards(context: OpsContext, briefs: (Brief & { file: string })[]): Promise<string[]> {
  const record = new RecordFile(join(context.stateFolder, 'cards.json'), recordSchema);
  const stored = await mustRead(record);
  const board = openBoard(context);
  const onBoard = stored?.is_open === false ? {} : await keysOn(board);
  const known = followFiles({ ...onBoard, ...stored?.briefs }, briefs);
  const fresh = briefs.filter(({ key }) => !known[key]).slice(0, NEW_CARDS_MAX);
  if (context.isDryRun) return fresh.map(({ file, title }) => `Would make a card of ${file}: ${title}`);

  const done: string[] = [];
  const assignee = context.settings.docs.assignee ?? docsAssignee();
  for (const brief of fresh) {
    await mustWrite(record, { briefs: known, is_open: true });
    const { key, title, file, text } = brief;
    const card = await board.create({ key: `cpr-brief:${key}`, title, body: cardBodyOf(brief), assignee });
    known[key] = { card: card.id, hash: shortHash(text) };
    done.push(`Made card ${card.id} of ${file}: ${title}`);
  }
  await mustWrite(record, { briefs: known, is_open: false });
  return done;
}

async function keysOn(board: Board): Promise<Known> {
  const known: Known = {};
  for (const { id, body } of await board.list({ withArchived: true })) {
    const key = keyInCard(body);
    if (key) known[key] = { card: id };
  }
  return known;
}

/** Notes each edit, and gives a renamed brief its old card. A copy is a new brief, since the original is still there. */
function followFiles(before: Known, briefs: Brief[]): Known {
  const present = new Set(briefs.map(({ key }) => key));
  const gone = new Map(
    Object.entries(before).flatMap(([key, { card, hash }]) => (present.has(key) ? [] : [[hash, { key, card }]])),
  );
  const known = { ...before };
  for (const { key, text } of briefs) {
    const hash = shortHash(text);
    const renamed = before[key] ? undefined : gone.get(hash);
    if (renamed) known[renamed.key] = { card: renamed.card };
    const card = (before[key] ?? renamed)?.card;
    if (card) known[key] = { card, hash };
  }
  return known;
}
