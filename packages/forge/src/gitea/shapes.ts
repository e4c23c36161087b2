import * as z from 'zod';
import type { CiStatus, Issue, Repo } from '../forge.ts';

const text = z
  .string()
  .nullish()
  .transform((value) => value ?? '');

/** Gitea writes an empty list as null. */
export const listOf = <Item>(item: z.ZodType<Item>): z.ZodType<Item[]> =>
  z
    .array(item)
    .nullable()
    .transform((items) => items ?? []);

export const userShape = z.object({ login: z.string() });

export const repoShape: z.ZodType<Repo> = z
  .object({
    full_name: z.string(),
    html_url: text,
    description: text,
    default_branch: text,
    private: z.boolean(),
    archived: z.boolean(),
    empty: z.boolean(),
    mirror: z.boolean(),
    parent: z.object({ full_name: z.string() }).nullish(),
    permissions: z.object({ admin: z.boolean(), push: z.boolean() }),
  })
  .transform((repo) => ({
    fullName: repo.full_name,
    url: repo.html_url,
    description: repo.description,
    defaultBranch: repo.default_branch,
    isPrivate: repo.private,
    isArchived: repo.archived,
    isEmpty: repo.empty,
    isMirror: repo.mirror,
    parent: repo.parent?.full_name,
    canPush: repo.permissions.push,
    canAdminister: repo.permissions.admin,
  }));

const thread = z.object({
  number: z.int(),
  html_url: text,
  user: userShape,
  title: z.string(),
  body: text,
  state: z.enum(['open', 'closed']),
});

export const threadShape = thread.extend({ pull_request: z.unknown().optional() });

export function issueOf({ number, html_url, user, title, body, state }: z.output<typeof thread>): Issue {
  return { number, url: html_url, author: user.login, title, body, state };
}

export const pullShape = thread.extend({
  head: z.object({ ref: z.string(), repo: z.object({ full_name: z.string() }).nullish() }),
});

export const branchShape = z.object({ name: z.string(), user_can_merge: z.boolean(), user_can_push: z.boolean() });

export const treeShape = z.object({
  tree: listOf(z.object({ path: z.string(), mode: z.string(), size: z.number().default(0), sha: z.string() })),
  total_count: z.number(),
});

/** A folder is answered with the list of what it holds. */
export const fileShape = z
  .object({ type: z.string(), sha: z.string(), size: z.number(), content: text })
  .or(z.array(z.unknown()).transform(() => ({ type: 'dir', sha: '', size: 0, content: '' })));

const STATES = new Map<string, 'pending' | 'success'>([
  ['pending', 'pending'],
  ['success', 'success'],
  ['skipped', 'success'],
]);

export const checksShape: z.ZodType<CiStatus['checks']> = z
  .object({ statuses: listOf(z.object({ context: text, status: text, description: text, target_url: text })) })
  .transform(({ statuses }) =>
    statuses.map(({ context, status, description, target_url }) => ({
      name: context,
      state: STATES.get(status) ?? ('failure' as const),
      description,
      url: target_url,
    })),
  );
