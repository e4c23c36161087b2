import { join } from 'node:path';
import { MeshError } from '@agent-cpr/protocol';
import { openForge } from '../../core/forge.ts';
import { settingsPath } from '../../core/settings.ts';
import type { OpsContext } from '../../core/types.ts';
import { FILES_MAX, isMarkdownPath, listMarkdown, markdownText, readMarkdown } from '../markdown-files.ts';

const POST_BYTES_MAX = 512 * 1024;

export interface Post {
  path: string;
  read(): Promise<string>;
}

export async function listPosts(context: OpsContext): Promise<Post[]> {
  const { folder, repo } = context.settings.drift;
  if (repo !== undefined) return inRepo(context, repo);
  const root = settingsPath(context.settings, folder ?? '');
  return (await listMarkdown(root)).map((path) => ({
    path,
    read: () => readMarkdown(join(root, path), POST_BYTES_MAX),
  }));
}

async function inRepo(context: OpsContext, repo: string): Promise<Post[]> {
  const forge = await openForge(context.settings, context.signal);
  const { defaultBranch } = await forge.repo(repo);
  const names = (context.settings.drift.path ?? '').split('/').filter((name) => name && name !== '.');
  const prefix = names.map((name) => `${name}/`).join('');
  const files = (await forge.tree(repo, defaultBranch)).filter(
    ({ path }) => path.startsWith(prefix) && isMarkdownPath(path.slice(prefix.length)),
  );
  if (files.length > FILES_MAX)
    throw new MeshError('config', `${repo} holds over ${FILES_MAX} Markdown files.`, { nextStep: 'Set drift.path.' });
  return files.map(({ path, bytes }) => ({
    path,
    async read() {
      if (bytes > POST_BYTES_MAX) throw new MeshError('failed', `${path} is over ${POST_BYTES_MAX / 1024} KiB.`);
      const content = await forge.readFile(repo, defaultBranch, path);
      return content ? markdownText(path, content) : '';
    },
  }));
}
