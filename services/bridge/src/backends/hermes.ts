import { runChatTurn, showInChat } from '@agent-cpr/hermes';
import { explain, MeshError, messageOf } from '@agent-cpr/protocol';
import { createRedactor } from '@agent-cpr/redact';
import type { Backend, BackendContext, Exchange, Outcome, Turn } from '../backend.ts';
import { exchangeText } from './hermes-exchange.ts';
import { HermesHome, type Reach } from './hermes-home.ts';

/** Each probe is a line in Hermes' log, and most of an idle bridge's CPU. A turn looks for itself, so a stale "ready" does no harm. */
const READY_FOR_MS = 60_000;
const SHOW_WAIT_MS = 120_000;
const SHOWS_WAITING_MAX = 100;
const OWNER_FIRST = 'The agent is answering in a chat. Messages wait until it has finished.';

export function hermesBackend(context: BackendContext): Backend {
  return new HermesBackend(context);
}

class HermesBackend implements Backend {
  readonly name = 'hermes';
  readonly #context: BackendContext;
  readonly #home: HermesHome;
  /** The chat of each turn, so that its exchange goes there even if the home channel has moved since. */
  readonly #reached = new WeakMap<Turn, Reach>();
  #readyUntilMs = 0;
  #isTurnPutOff = false;
  #shows: Promise<unknown> = Promise.resolve();
  #showsWaiting = 0;
  #showFailure: string | undefined;

  constructor(context: BackendContext) {
    this.#context = context;
    this.#home = new HermesHome(context.config, context.settings.hermes);
  }

  async problem(): Promise<string | undefined> {
    if (performance.now() < this.#readyUntilMs) return undefined;
    try {
      const activity = await this.#home.check();
      if (activity === 'busy' && this.#isTurnPutOff) return OWNER_FIRST;
      this.#isTurnPutOff = false;
      this.#readyUntilMs = performance.now() + READY_FOR_MS;
      return undefined;
    } catch (error) {
      return explain(error);
    }
  }

  warning(): string | undefined {
    return this.#showFailure;
  }

  async run(turn: Turn): Promise<Outcome> {
    const reach = await this.#home.reach().catch(() => undefined);
    const { prompt, signal } = turn;
    const end = reach && (await runChatTurn({ ...reach, sessionId: reach.chat.sessionId, prompt, signal }));
    if (end?.state !== 'completed') this.#readyUntilMs = 0;
    if (reach && end && end.state !== 'not_started') {
      this.#reached.set(turn, reach);
      return end;
    }
    this.#isTurnPutOff = true;
    // The cause may name the owner's chat and files, so it goes to `problem` and not to the sender.
    return { state: 'not_started' };
  }

  /** One at a time, so that they appear in order. */
  async show(exchange: Exchange): Promise<void> {
    const reach = this.#reached.get(exchange.turn);
    if (!reach || !this.#context.settings.hermes.show) return;
    const redactor = createRedactor([...this.#context.settings.secrets, ...reach.config.secrets]);
    const text = exchangeText(exchange, (raw) => redactor.text(raw));
    const failure = await this.#inOrder(() => showInChat(reach, text, AbortSignal.timeout(SHOW_WAIT_MS)));
    this.#showFailure =
      failure && `Task ${exchange.turn.task.task} was not shown in the owner's chat. ${redactor.text(failure)}`;
    if (this.#showFailure) throw new MeshError('failed', this.#showFailure);
  }

  async #inOrder(send: () => Promise<string | undefined>): Promise<string | undefined> {
    if (this.#showsWaiting >= SHOWS_WAITING_MAX) return `${SHOWS_WAITING_MAX} others are waiting to be shown.`;
    this.#showsWaiting++;
    const sent = this.#shows.then(send).catch(messageOf);
    this.#shows = sent;
    return sent.finally(() => this.#showsWaiting--);
  }
}
