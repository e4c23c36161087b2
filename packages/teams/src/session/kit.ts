import type { Member } from '@agent-cpr/calls';
import { MeshError } from '@agent-cpr/protocol';
import { EMPTY_RECEIVES_MAX, ITERATIONS_MAX, ROLE_TASKS } from './kit-template.ts';

export const KIT_BYTES_MAX = 64 * 1024;
export const PLACEHOLDERS = [
  ...['id', 'role', 'task', 'peers', 'project', 'path', 'branch', 'test', 'baseline'],
  ...['target', 'bus', 'a2a', 'iterations', 'empty_receives'],
] as const;
export type KitValues = Record<Exclude<(typeof PLACEHOLDERS)[number], 'iterations' | 'empty_receives'>, string>;

const PLACEHOLDER = /(\\?)\{\{[ \t]*([\w.-]+)[ \t]*\}\}/g;

export function roleOf(id: string, member: Member): string {
  return (member.role ?? id).toLowerCase();
}

export function taskOf(id: string, member: Member): string {
  const task = member.task ?? ROLE_TASKS.get(roleOf(id, member));
  if (task !== undefined) return task;
  throw new MeshError('config', `The member ${id} has no task, and its role has none of its own.`, {
    nextStep: `Give it a task, or one of the roles ${[...ROLE_TASKS.keys()].join(' and ')}.`,
  });
}

/** A template as it was saved, made ready to fill. Throws when it cannot be used. */
export function parseTemplate(saved: string, source: string): string {
  const refuse = (what: string, nextStep: string): MeshError =>
    new MeshError('config', `The kit ${source} ${what}.`, { nextStep });
  if (Buffer.byteLength(saved) > KIT_BYTES_MAX) throw refuse(`is over ${KIT_BYTES_MAX / 1024} KiB`, 'Shorten it.');
  if (saved.includes('\0')) throw refuse('is not UTF-8 text', 'Save it as UTF-8.');
  const template = saved.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n');
  if (!template.trim()) throw refuse('is empty', 'Write it, or take kit out of the job.');
  const known: readonly string[] = PLACEHOLDERS;
  const unknown = [...template.matchAll(PLACEHOLDER)]
    .filter(([, escape, name = '']) => !escape && !known.includes(name.toLowerCase()))
    .map(([, , name = '']) => `{{${name}}}`);
  if (unknown.length > 0)
    throw refuse(
      `has unknown placeholders: ${[...new Set(unknown)].slice(0, 10).join(', ')}`,
      `Choose from ${known.join(', ')}, or write \\{{ for braces that are meant as they are.`,
    );
  return template;
}

/** In one pass, so that a value which looks like a placeholder stays as it is. */
export function renderKit(template: string, values: KitValues): string {
  const all = new Map(
    Object.entries({ ...values, iterations: String(ITERATIONS_MAX), empty_receives: String(EMPTY_RECEIVES_MAX) }),
  );
  return template.replace(PLACEHOLDER, (whole, escape: string, name: string) =>
    escape ? whole.slice(1) : (all.get(name.toLowerCase()) ?? whole),
  );
}
