import { formatDuration, isRecord, parseJson } from '@agent-cpr/protocol';
import { httpGet } from './health.ts';
import type { Sign } from './signs.ts';

const TELEGRAM_API = 'https://api.telegram.org';
const ASK_TIMEOUT_MS = 5000;
const SAMPLES_PER_WINDOW = 8;

/** Updates have waited, and their number has never fallen, since `sinceMs`. */
export interface Backlog {
  pending: number;
  sinceMs: number;
}

export function nextBacklog(backlog: Backlog | undefined, pending: number, nowMs: number): Backlog | undefined {
  if (pending === 0) return undefined;
  return { pending, sinceMs: backlog && pending >= backlog.pending ? backlog.sinceMs : nowMs };
}

/** Asks Telegram how many updates wait for the bot. Unlike getUpdates, getWebhookInfo does not disturb its polling. */
export class TelegramQueue {
  #backlog: Backlog | undefined;
  #last: { atMs: number; sign: Promise<Sign | undefined> } | undefined;

  read({
    token,
    apiUrl = TELEGRAM_API,
    stuckForMs,
  }: {
    token?: string;
    apiUrl?: string;
    stuckForMs: number;
  }): Promise<Sign | undefined> {
    if (!token)
      return Promise.resolve({
        says: 'ailing',
        code: 'telegram_unwatched',
        message: 'gateway.telegram_queue is on, but no bot token was found.',
        nextStep: 'Set gateway.telegram_queue.token.',
      });
    const nowMs = performance.now();
    if (!this.#last || nowMs - this.#last.atMs >= stuckForMs / SAMPLES_PER_WINDOW)
      this.#last = {
        atMs: nowMs,
        sign: this.#ask(`${apiUrl.replace(/\/(bot)?$/, '')}/bot${token}/getWebhookInfo`, stuckForMs),
      };
    return this.#last.sign;
  }

  async #ask(url: string, stuckForMs: number): Promise<Sign | undefined> {
    const answer = await httpGet(url, ASK_TIMEOUT_MS);
    const body = answer.outcome === 'answered' ? parseJson(answer.body) : undefined;
    const pending = isRecord(body) && isRecord(body.result) ? body.result.pending_update_count : undefined;
    // When Telegram cannot be reached, the gateway cannot reach it either, and a restart would not help.
    this.#backlog = typeof pending === 'number' ? nextBacklog(this.#backlog, pending, performance.now()) : undefined;
    if (answer.outcome === 'answered' && answer.status === 401)
      return {
        says: 'ailing',
        code: 'token_revoked',
        message: "Telegram refuses the bot's token. A restart does not help.",
        nextStep: 'Get a new token from @BotFather, and give it to the gateway.',
      };
    const waitedMs = this.#backlog ? performance.now() - this.#backlog.sinceMs : 0;
    if (waitedMs < stuckForMs) return undefined;
    return {
      says: 'deaf',
      code: 'telegram_queue_stuck',
      message: `it has taken none of its Telegram updates for ${formatDuration(waitedMs)} (${String(pending)} waiting)`,
    };
  }
}
