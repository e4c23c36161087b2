import { isRecord, parseJson } from '@agent-cpr/protocol';

export interface Card {
  id: string;
  title: string;
  body: string;
  assignee: string;
  /** Such as triage, todo, scheduled, ready, running, blocked, review, done or archived. */
  status: string;
  /** The latest activity that is known. A list knows less of it than `Board.show` does. */
  activeMs: number;
}

export const isOpenCard = ({ status }: Card): boolean => status !== 'done' && status !== 'archived';

/** The JSON in what Hermes printed. A plugin's notice can come before it. */
export function printedJson(stdout: string): unknown {
  return parseJson(stdout) ?? parseJson(stdout.slice(Math.max(0, stdout.search(/^(\[\]?|\{)\r?$/m))));
}

/** `history` is the card's events and comments. */
export function cardOf(task: unknown, history: unknown[] = []): Card | undefined {
  if (!isRecord(task) || typeof task.id !== 'string' || typeof task.status !== 'string') return undefined;
  const words = (value: unknown): string => (typeof value === 'string' ? value : '');
  const seconds = [task.created_at, task.started_at, ...history.filter(isRecord).map((entry) => entry.created_at)];
  return {
    id: task.id,
    title: words(task.title),
    body: words(task.body),
    assignee: words(task.assignee),
    status: task.status,
    activeMs: 1000 * seconds.filter((value) => typeof value === 'number').reduce((a, b) => Math.max(a, b), 0),
  };
}
