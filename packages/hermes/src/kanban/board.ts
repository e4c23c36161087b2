import { OUTPUT_BYTES_MAX, run, withoutVariables, type Environment, type RunResult } from '@agent-cpr/proc';
import { formatDuration, isRecord, MeshError } from '@agent-cpr/protocol';
import { hermesEnvironment, profileArguments } from '../gateway/cli.ts';
import { cardOf, printedJson, type Card } from './cards.ts';

const WAIT_MS = 60_000;
const AUTHOR = 'agent-cpr';

/**
 * Hermes' dispatcher starts a worker only for an assignee that is a profile, and no profile's name can hold a colon.
 * A card with no assignee is not safe from it: that goes to `kanban.default_assignee`.
 */
export const outsideAssignee = (name: string): string => `cpr:${name}`;

export interface BoardPlace {
  home: string;
  bin: string;
  board: string;
  env: Environment;
  signal?: AbortSignal;
}

/** One of Hermes' kanban boards, through its CLI. That can fail with exit status 0, so only its output counts. */
export class Board {
  readonly #place: BoardPlace;

  constructor(place: BoardPlace) {
    this.#place = place;
  }

  async list(only: { assignee?: string; status?: string; withArchived?: boolean } = {}): Promise<Card[]> {
    const result = await this.#run('list', [
      '--json',
      ...(only.assignee ? [`--assignee=${only.assignee}`] : []),
      ...(only.status ? [`--status=${only.status}`] : []),
      ...(only.withArchived ? ['--archived'] : []),
    ]);
    const tasks = printedJson(result.stdout);
    if (!Array.isArray(tasks)) throw failure('list', result);
    return tasks.map((task) => required(cardOf(task), 'list', result));
  }

  async show(id: string): Promise<Card> {
    const result = await this.#run('show', ['--json', '--', id]);
    const shown = printedJson(result.stdout);
    return required(
      isRecord(shown) ? cardOf(shown.task, [shown.events, shown.comments].flat()) : undefined,
      'show',
      result,
    );
  }

  /** A known key gives the card that has it, unless that is archived. Two calls at once can make two cards. */
  async create(card: { key: string; title: string; body: string; assignee: string }): Promise<Card> {
    const result = await this.#run('create', [
      `--idempotency-key=${card.key}`,
      `--body=${card.body}`,
      `--assignee=${card.assignee}`,
      `--created-by=${AUTHOR}`,
      '--json',
      '--',
      card.title,
    ]);
    return required(cardOf(printedJson(result.stdout)), 'create', result);
  }

  async comment(id: string, text: string): Promise<void> {
    const result = await this.#run('comment', [`--author=${AUTHOR}`, '--', id, text]);
    if (!result.stdout.includes(id)) throw failure('comment', result);
  }

  async complete(id: string, outcome: string): Promise<void> {
    const result = await this.#run('complete', [`--result=${outcome}`, '--', id]);
    if ((await this.show(id)).status !== 'done') throw failure('complete', result);
  }

  /** The reason becomes a comment. */
  async block(id: string, reason: string): Promise<void> {
    const result = await this.#run('block', ['--', id, reason]);
    if ((await this.show(id)).status === 'ready') throw failure('block', result);
  }

  #run(verb: string, args: string[]): Promise<RunResult> {
    const { home, bin, board, env, signal } = this.#place;
    return run(bin, [...profileArguments(home), 'kanban', `--board=${board}`, verb, ...args], {
      // Inside a kanban worker these name its own card and database, and beat --board.
      env: hermesEnvironment(home, withoutVariables(env, /^HERMES_KANBAN_(?!HOME$)/)),
      timeoutMs: WAIT_MS,
      signal,
    });
  }
}

function required(card: Card | undefined, verb: string, result: RunResult): Card {
  if (card) return card;
  throw failure(verb, result);
}

function failure(verb: string, { stdout, stderr, timedOut }: RunResult): MeshError {
  const fail = (why: string, nextStep: string): MeshError =>
    new MeshError('failed', `hermes kanban ${verb} failed: ${why}`, { nextStep });
  if (timedOut) return fail(`it did not end within ${formatDuration(WAIT_MS)}.`, 'Run it by hand.');
  if (/invalid choice: '?kanban/.test(stderr)) return fail('this Hermes has no kanban.', 'Upgrade Hermes.');
  if (Buffer.byteLength(stdout) >= OUTPUT_BYTES_MAX)
    return fail('it printed over 4 MiB.', 'Archive finished cards, or use a board of its own.');
  const said = stderr.trim().split('\n').at(-1) || 'its answer was not understood.';
  return fail(said.slice(0, 300), 'Check the kanban block in ops.yaml, and run as the user who owns the board.');
}
