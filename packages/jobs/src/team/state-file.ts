import { basename, dirname } from 'node:path';
import { TEAM_LIMITS, type Job, type Team } from '@agent-cpr/calls';
import { normalKey } from '@agent-cpr/config';
import { readProcess } from '@agent-cpr/proc';
import { isRecord, MeshError, parseJson } from '@agent-cpr/protocol';

const STATE_FILE_BYTES_MAX = 1024 * 1024;

/** What the state file of another hardening rotation says. */
export interface RotationState {
  /** Whose turn it is. */
  project: string | null;
  projects: string[];
  use_fallback: boolean | null;
  /** The session that was in progress. */
  session: { project: string | null; path: string | null; test: string | null; pids: number[] } | null;
  warnings: string[];
}

const PAIR = /["']?(\w{1,40})["']?\s{0,20}:\s{0,200}(\[[^[\]]*\]?|"(?:[^"\\\n]|\\.)*"|'[^'\n]*'|[\w-]+(?=\s*[,}\n]))/g;
const QUOTED = /(?<!\\)"(?:[^"\\\n]|\\.)*"|'[^'\n]*'/g;

/** A model writes that file, so any key may be missing, and the text may be cut short or not quite JSON. */
export function readRotationState(path: string, text: string): RotationState {
  const refuse = (why: string): MeshError =>
    new MeshError('usage', `${path} ${why}.`, {
      nextStep: 'Name the state file of the rotation, usually ~/.hermes/scripts/a2a-hardening-state.json.',
    });
  if (Buffer.byteLength(text) > STATE_FILE_BYTES_MAX) throw refuse('is over 1 MiB, the most that is read');
  const parsed = parseJson(text.replace(/^\ufeff/, ''));
  const warnings = isRecord(parsed) ? [] : [`${path} is not sound JSON. What could be read of it is used.`];
  const values = isRecord(parsed) ? flattened(parsed) : salvaged(text);

  const listed = values.get('projects');
  const names = (Array.isArray(listed) ? listed : []).map(projectName);
  if (names.length > TEAM_LIMITS.projects) throw refuse(`lists over ${TEAM_LIMITS.projects} projects`);
  const session = sessionIn(values);
  const project = projectInTurn(values, names, session?.project ?? null, warnings);
  const usesClaude = /^(true|false)$/i.exec(scalar(values.get('use_claude')) ?? '')?.[0];
  if (project === null && usesClaude === undefined)
    throw refuse('names no project, and does not say which CLI is in use');

  const projects = names.filter((name) => name !== null);
  if (projects.join('/') !== projects.toSorted().join('/'))
    warnings.push('Its projects are not in order of name. A team visits them in that order.');
  if (usesClaude === undefined) warnings.push('It has no use_claude, so the choice of CLI stays as it is.');
  const use_fallback = usesClaude === undefined ? null : usesClaude.toLowerCase() === 'false';
  return { project, projects, use_fallback, session, warnings };
}

/** Those of the session's processes that exist. A pid may have gone to another program since. */
export function livePidsOf({ session }: RotationState): number[] {
  return session?.pids.filter((pid) => (readProcess(pid)?.condition ?? 'zombie') !== 'zombie') ?? [];
}

export const STARTER_NAME = 'hardening';

/** A team like that rotation, for its owner to complete. */
export function starterJob({ session }: RotationState): Job & { team: Team } {
  return {
    schedule: 'every 30m',
    team: {
      projects: session?.path?.startsWith('/') ? dirname(session.path) : '~/projects',
      members: {
        builder: { agent: 'claude', model: 'claude-sonnet-4-6' },
        reviewer: { agent: 'claude', model: 'claude-haiku-4-5-20251001' },
      },
      fallback: { agent: 'opencode', model: 'opencode-go/deepseek-v4-flash' },
      ...(session?.project && session.test && { overrides: { [session.project]: { test: session.test } } }),
    },
  };
}

type Values = Map<string, unknown>;

function flattened(state: Record<string, unknown>): Values {
  const session = Object.entries(state).find(([key]) => normalKey(key) === 'session')?.[1];
  const entries = [...Object.entries(isRecord(session) ? session : {}), ...Object.entries(state)];
  return new Map(entries.map(([key, value]) => [normalKey(key), value]));
}

/** Each whole `key: value` in the text. A value that the end of the text cuts short is left out. */
function salvaged(text: string): Values {
  const unquoted = (word: string): unknown => parseJson(word) ?? word.replace(/^["']|["']$/g, '');
  const values: Values = new Map();
  for (const [, key = '', value = ''] of text.matchAll(PAIR)) {
    if (/^(null|none)$/i.test(value)) continue;
    const isList = value.startsWith('[');
    values.set(normalKey(key), isList ? (value.match(QUOTED) ?? []).map(unquoted) : unquoted(value));
    if (isList && !value.endsWith(']')) values.set('is_cut_short', true);
  }
  return values;
}

function scalar(value: unknown): string | null {
  return (['string', 'number', 'boolean'].includes(typeof value) && String(value).trim()) || null;
}

function projectName(value: unknown): string | null {
  const name = basename(scalar(isRecord(value) ? (value.name ?? value.path) : value) ?? '');
  return name.length > 0 && name.length <= 200 ? name : null;
}

function sessionIn(values: Values): RotationState['session'] {
  const path = scalar(values.get('project_path'));
  const project = projectName(values.get('project_name')) ?? projectName(path);
  const pids = ['builder_pid', 'reviewer_pid']
    .map((key) => Number(scalar(values.get(key))))
    .filter((pid) => Number.isSafeInteger(pid) && pid > 1);
  return project === null && pids.length === 0 ? null : { project, path, test: scalar(values.get('test_cmd')), pids };
}

function projectInTurn(
  values: Values,
  names: (string | null)[],
  ofSession: string | null,
  warnings: string[],
): string | null {
  const index = Number(/^-?\d{1,15}$/.exec(scalar(values.get('current_idx')) ?? '')?.[0]);
  // Of a list that was cut short, the length is not known.
  const at = values.has('is_cut_short') ? index : ((index % names.length) + names.length) % names.length;
  const indexed = names[at] ?? null;
  if (indexed !== null && ofSession !== null && indexed !== ofSession)
    warnings.push(`Its session is on ${ofSession}, but current_idx points at ${indexed}, which is taken.`);
  if (indexed !== null) return indexed;
  const guess = ofSession ?? names.find((name) => name !== null) ?? null;
  const outcome = guess === null ? 'the place stays as it is' : `${guess} is taken`;
  warnings.push(`Its current_idx and projects point at no project, so ${outcome}.`);
  return guess;
}
