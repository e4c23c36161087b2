import { basename, join, resolve } from 'node:path';
import { writeAtomically } from '@agent-cpr/files';
import type { Board, Card } from '@agent-cpr/hermes';
import { explain, MeshError } from '@agent-cpr/protocol';
import { stripEscapes } from '@agent-cpr/redact';
import { settingsPath } from '../core/settings.ts';
import type { Collected, Found, OpsContext } from '../core/types.ts';
import { BadAnswer } from './answer.ts';
import { docsAssignee, openBoard } from './board.ts';
import { BRIEF_BYTES_MAX, briefOfCard, parseBrief, type Brief } from './brief.ts';
import { readBriefs } from './briefs-folder.ts';
import { openDraft, type Draft } from './draft.ts';
import { readMarkdown } from './markdown-files.ts';
import { alone } from './state.ts';
import { writePost, type Outcome } from './write-post.ts';

const BAD_ANSWERS_MAX = 3;
const COMMENT_CHARS_MAX = 16_000;
const QUEUED = 'the gate holds the post until the forge answers.';

type Tally = Required<Pick<Collected, 'found' | 'done' | 'failures'>>;

const notPublished = (subject: string, { title }: Brief, why: string): Found => ({
  rule: 'not-published',
  subject,
  severity: 'warning',
  message: `"${title}" was not published. ${why}`.slice(0, 1000),
});

export function writePosts(context: OpsContext): Promise<Collected> {
  return alone(context, () => (context.input === undefined ? fromBoard(context) : fromFile(context, context.input)));
}

async function fromFile(context: OpsContext, path: string): Promise<Collected> {
  const brief = parseBrief(resolve(path), await readMarkdown(path, BRIEF_BYTES_MAX));
  if (!brief.text)
    throw new MeshError('usage', `${path} holds no idea or brief.`, { nextStep: 'Write a few lines in it.' });
  const draft = await openDraft(context, brief);
  if (context.isDryRun) return { found: [], done: [plan(brief, draft)] };
  const done: string[] = [];
  const outcome = await writePost(context, brief, draft, async (text) => {
    const file = join(context.stateFolder, 'briefs', draft.fileName);
    await writeAtomically(file, `${text}\n`);
    done.push(`Wrote a brief: ${file}`);
  });
  if (outcome.kind === 'refused') return { found: [notPublished(basename(path), brief, outcome.why)], done };
  return { found: [], done: [...done, `${brief.title}: ${outcome.kind === 'queued' ? QUEUED : outcome.where}`] };
}

async function fromBoard(context: OpsContext): Promise<Collected> {
  const board = openBoard(context);
  const cards = await board.list({ assignee: docsAssignee() });
  const withStatus = (wanted: string): Card[] => cards.filter(({ status }) => status === wanted);
  const tally: Tally = { found: [], done: [], failures: [] };
  const files = await currentBriefs(context);
  for (const card of [...withStatus('blocked'), ...withStatus('ready').slice(0, context.settings.docs.cards_per_run)]) {
    const onCard = briefOfCard(card);
    const brief = files.find(({ key }) => key === onCard.key) ?? onCard;
    const draft = await openDraft(context, brief);
    if (card.status === 'blocked')
      tally.found.push(notPublished(card.id, brief, draft.progress.refusal ?? 'Its card is blocked.'));
    else if (context.isDryRun) tally.done.push(`${card.id}: ${plan(brief, draft)}`);
    else await workCard(context, { board, id: card.id, brief, draft }, tally);
  }
  return tally;
}

/** A brief may have been edited since its card was made. Where the folder cannot be read, the card's text serves. */
async function currentBriefs({ settings }: OpsContext): Promise<Brief[]> {
  if (!settings.docs.briefs) return [];
  return readBriefs(settingsPath(settings, settings.docs.briefs)).then(
    ({ briefs }) => briefs,
    () => [],
  );
}

async function workCard(
  context: OpsContext,
  { board, id, brief, draft }: { board: Board; id: string; brief: Brief; draft: Draft },
  tally: Tally,
): Promise<void> {
  const showBrief = (text: string): Promise<void> =>
    board.comment(id, `The brief:\n\n${stripEscapes(text).slice(0, COMMENT_CHARS_MAX)}`);
  let outcome: Outcome;
  try {
    outcome = await writePost(context, brief, draft, showBrief);
  } catch (error) {
    if (!(error instanceof BadAnswer)) throw error;
    outcome = { kind: 'refused', why: explain(error) };
    await draft.save({ bad_answers: draft.progress.bad_answers + 1 });
    if (draft.progress.bad_answers < BAD_ANSWERS_MAX) {
      tally.failures.push({ scope: id, message: outcome.why });
      return;
    }
  }
  if (outcome.kind === 'refused') {
    await draft.save({ refusal: outcome.why, bad_answers: 0 });
    await board.block(id, stripEscapes(outcome.why).slice(0, COMMENT_CHARS_MAX));
    tally.found.push(notPublished(id, brief, outcome.why));
    return;
  }
  if (outcome.kind === 'published') await board.complete(id, outcome.where);
  tally.done.push(`${id}, ${brief.title}: ${outcome.kind === 'queued' ? QUEUED : outcome.where}`);
}

function plan({ isIdea, title }: Brief, { fileName }: Draft): string {
  return `Would turn the ${isIdea ? 'idea' : 'brief'} "${title}" into ${fileName}`;
}
