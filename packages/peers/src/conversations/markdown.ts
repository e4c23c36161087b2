import type { Task } from '@agent-cpr/calls';
import { headingOf, speechesOf } from './transcript.ts';

/** A peer chooses its names and ids too. */
const escaped = (text: string): string => text.replace(/[\\`*_[\]<>&#~|]/g, '\\$&');

/** Its fence is longer than any in the text, which so stays text: no heading, link, image or HTML. */
function codeBlock(text: string): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = '`'.repeat(longest + 1);
  return `${fence}text\n${text}\n${fence}`;
}

export function conversationMarkdown(tasks: readonly Task[]): string {
  const blocks = tasks.flatMap((task) => [
    `## ${headingOf(task).map(escaped).join(' · ')}`,
    ...speechesOf(task).flatMap(({ speaker, text }) => [`**${escaped(speaker)}:**`, codeBlock(text)]),
  ]);
  return `${['# Conversations', ...blocks].join('\n\n')}\n`;
}
