import type { Task, TaskPart } from '@agent-cpr/calls';
import { stripEscapes } from '@agent-cpr/redact';
import { withoutHidden } from '../guards/defuse.ts';

export interface Speech {
  speaker: string;
  text: string;
}

/** When it began, in UTC, and what kind of exchange it was. */
export function headingOf(task: Task): string[] {
  return [
    `${task.created_at.slice(0, 19).replace('T', ' ')} UTC`,
    `${task.from} → ${task.to}`,
    `task ${task.labels?.plugin_task ?? task.task}`,
    task.kind === 'answer' ? 'late answer' : task.intent,
    task.state,
    ...(task.reply_to_task_id ? [`reply to ${task.reply_to_task_id}`] : []),
    ...(task.flags?.length ? [`flags: ${task.flags.join(', ')}`] : []),
  ].map((field) => readable(field).replace(/\s+/g, ' '));
}

/** All that was said in a task, and why it failed, without escapes. */
export function speechesOf({ from, to, messages, artifacts = [], reason }: Task): Speech[] {
  return [
    ...messages.map(({ role, text, parts = [] }) => ({
      speaker: role === 'user' ? from : to,
      text: [text, ...parts.map(describe)].filter(Boolean).join('\n'),
    })),
    ...artifacts.map(({ name, parts }) => ({
      speaker: to,
      text: [name ? `[artifact ${name}]` : '[artifact]', ...parts.map(describe)].join('\n'),
    })),
    ...(reason ? [{ speaker: '(reason)', text: reason }] : []),
  ].map(({ speaker, text }) => ({ speaker: readable(speaker), text: readable(text) }));
}

const readable = (text: string): string => withoutHidden(stripEscapes(text));

function describe({ text, data, raw, url, filename = 'without a name' }: TaskPart): string {
  if (raw !== undefined) return `[file ${filename}, ${Buffer.byteLength(raw, 'base64')} bytes]`;
  return text ?? url ?? JSON.stringify(data ?? null);
}

/** The lines that hold the phrase, whatever their case. */
export function linesWith(task: Task, phrase: string): Speech[] {
  const plain = (text: string): string => text.normalize().toLowerCase();
  const sought = plain(phrase);
  return speechesOf(task).flatMap(({ speaker, text }) =>
    text
      .split('\n')
      .filter((line) => plain(line).includes(sought))
      .map((line) => ({ speaker, text: line })),
  );
}
