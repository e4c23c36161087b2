import { join } from 'node:path';
import { writeAtomically } from '@agent-cpr/files';
import { MeshError } from '@agent-cpr/protocol';
import { settingsPath } from '../core/settings.ts';
import type { OpsContext } from '../core/types.ts';
import { BRIEF_BYTES_MAX, type Brief } from './brief.ts';
import type { Draft } from './draft.ts';
import { readMarkdown } from './markdown-files.ts';
import { askModel, type ChatMessage } from './model.ts';
import { postFile } from './post.ts';
import { briefPrompt, postPrompt, revisionPrompt } from './prompts.ts';

export type Outcome = { kind: 'published'; where: string } | { kind: 'queued' } | { kind: 'refused'; why: string };

/** Takes an idea or a brief as far as it will go, from where its draft had got. */
export async function writePost(
  context: OpsContext,
  { title, text, isIdea }: Brief,
  draft: Draft,
  showBrief: (brief: string) => Promise<void>,
): Promise<Outcome> {
  const { style_file: styleFile, revisions } = context.settings.docs;
  const style = styleFile ? await readMarkdown(settingsPath(context.settings, styleFile), BRIEF_BYTES_MAX) : '';
  if (isIdea && draft.progress.brief === undefined) {
    const brief = await askModel(context, briefPrompt(style, title, text));
    await showBrief(brief);
    await draft.save({ brief });
  }
  const prompt = postPrompt(style, title, [text, draft.progress.brief].join('\n\n').trim());
  const write = async (messages: ChatMessage[]): Promise<string> => {
    const post = postFile({ title, date: draft.date }, await askModel(context, messages));
    await draft.save({ post, refusal: undefined });
    return post;
  };

  let content = draft.progress.post ?? (await write(prompt));
  for (let revised = 0; ; revised += 1) {
    const outcome = await publish(context, { path: draft.fileName, title, content });
    if (outcome.kind !== 'refused' || revised >= revisions) return outcome;
    content = await write([...prompt, ...revisionPrompt(content, outcome.why)]);
  }
}

function postsFolder({ settings, stateFolder }: OpsContext): string {
  const { posts_folder: folder } = settings.docs;
  return folder ? settingsPath(settings, folder) : join(stateFolder, 'posts');
}

async function publish(context: OpsContext, post: { path: string; title: string; content: string }): Promise<Outcome> {
  const gate = context.settings.gates.posts;
  if (!gate) {
    const where = join(postsFolder(context), post.path);
    await writeAtomically(where, post.content, 0o644);
    return { kind: 'published', where };
  }
  try {
    const { outcome, where } = await context.askGate(gate, { op: 'post', ...post });
    return outcome === 'queued' ? { kind: 'queued' } : { kind: 'published', where: where ?? post.path };
  } catch (error) {
    // Any other error is not about the text, so no rewriting would help.
    if (error instanceof MeshError && error.code === 'bad_request') return { kind: 'refused', why: error.message };
    throw error;
  }
}
