import { isFinal, isOutsider, TASK_LIMITS } from '@agent-cpr/calls';
import type { Config } from '@agent-cpr/config';
import { MeshError } from '@agent-cpr/protocol';
import { DAY_MS } from '../time.ts';
import type { Letter } from './rules.ts';

const PAIRS_MAX = 10_000;

export type MailSettings = Required<NonNullable<Config['messages']>>;

export function mailSettings({ messages = {} }: Config): MailSettings {
  const { expire_after = DAY_MS, per_minute = 60, per_day = 500, hops = 6, turns = 20 } = messages;
  return { expire_after, per_minute, per_day, hops, turns };
}

/** Why this message would only keep a loop going, if it would. `turns` are those of its thread so far. */
export function loopReason(hops: number, turns: number, settings: MailSettings): string | undefined {
  if (hops > settings.hops)
    return `It was not delivered: ${hops} peer turns in a row have each caused another (messages.hops). Stop here.`;
  if (turns >= settings.turns)
    return `It was not delivered: this conversation has had its ${settings.turns} turns (messages.turns). Stop here.`;
  return undefined;
}

export function requireRoom(queue: readonly Letter[], from: string, to: string): void {
  const open = queue.filter(({ state }) => !isFinal(state));
  const own = open.filter((letter) => letter.from === from).length;
  if (own < TASK_LIMITS.openPerSender && open.length < TASK_LIMITS.openPerReceiver) return;
  throw new MeshError('limit_reached', `${to} has ${open.length} open tasks, ${own} of them from ${from}.`, {
    nextStep: 'Wait for its answers, or cancel some. `cpr peers` shows whether it is up.',
  });
}

/** Counts messages in fixed windows, in memory: a new leader starts afresh. */
export class Rates {
  readonly #windows = new Map<string, { sinceMs: number; count: number }>();

  /** An outsider has a daily limit too, since a loop that passes through its host shows no hops here. */
  admit(from: string, to: string, settings: MailSettings, nowMs: number): void {
    const limits = [
      { per: 'minute', spanMs: 60_000, max: settings.per_minute },
      ...(isOutsider(from) ? [{ per: 'day', spanMs: DAY_MS, max: settings.per_day }] : []),
    ].map((limit) => ({ ...limit, window: this.#window(`${limit.per} ${from} ${to}`, limit.spanMs, nowMs) }));
    const reached = limits.find(({ window, max }) => window.count >= max);
    if (reached)
      throw new MeshError('limit_reached', `${from} has sent ${to} ${reached.max} messages in a ${reached.per}.`, {
        nextStep: `Wait, or raise messages.per_${reached.per} in the orchestrator's config.`,
      });
    for (const { window } of limits) window.count += 1;
  }

  #window(key: string, spanMs: number, nowMs: number): { sinceMs: number; count: number } {
    const known = this.#windows.get(key);
    if (known && nowMs - known.sinceMs < spanMs) return known;
    const [oldest = key] = this.#windows.keys();
    this.#windows.delete(this.#windows.size >= PAIRS_MAX ? oldest : key);
    const window = { sinceMs: nowMs, count: 0 };
    this.#windows.set(key, window);
    return window;
  }
}
