import { REASON_CHARS_MAX } from '@agent-cpr/calls';
import { shellQuote } from '@agent-cpr/proc';
import { createRedactor } from '@agent-cpr/redact';
import type { RepoContext, Workspace } from './types.ts';

/** What the checkout's owner types to get a branch of the mirror. */
export function fetchCommand({ checkout, mirror }: Pick<Workspace, 'checkout' | 'mirror'>, ref: string): string {
  const name = ref.endsWith('*') ? ref : ref.replace('refs/heads/', '');
  return ['git', '-C', checkout, 'fetch', mirror, `${name}:${name}`].map(shellQuote).join(' ');
}

/** Redacts first, so that the cut never splits a secret. */
export function presentable({ secrets = [] }: RepoContext, text: string, charsMax: number = REASON_CHARS_MAX): string {
  const redacted = createRedactor(secrets).text(text);
  return redacted.length > charsMax ? `${redacted.slice(0, charsMax - 1)}…` : redacted;
}

export const userWords = (user: string | undefined): string => (user ? `the user "${user}"` : "the worker's user");
