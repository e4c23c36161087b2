import type { GateRequest, GateResult } from '@agent-cpr/calls';
import { ForgeError } from '@agent-cpr/forge';
import { counted, MeshError } from '@agent-cpr/protocol';
import { Refusal } from './checks/refusal.ts';
import { checkSender } from './checks/sender.ts';
import { checkText } from './checks/text.ts';
import type { Outlet } from './outlet.ts';
import { Queue } from './queue.ts';
import type { GateSettings } from './settings.ts';
import { Turns } from './turns.ts';
import type { Write } from './write.ts';

const HOLD_MS_MAX = 3_600_000;

const isTransient = (error: unknown): error is ForgeError => error instanceof ForgeError && error.isTransient;

/** Checks each request, keeps it on disk, and hands it to the outlet. */
export class Gate {
  readonly #settings: GateSettings;
  readonly #outlet: Outlet;
  readonly #held: readonly string[];
  readonly #queue: Queue;
  readonly #turns: Turns;
  #isVerified = false;
  #hold: { untilMs: number; error: ForgeError } | undefined;

  /** `held` are the secrets that this process has, which no text may hold. */
  constructor(settings: GateSettings, outlet: Outlet, held: readonly string[]) {
    this.#settings = settings;
    this.#outlet = outlet;
    this.#held = held;
    this.#queue = new Queue(settings.state_folder);
    this.#turns = new Turns(settings.state_folder);
  }

  /** Throws when the gate must not run. When the forge cannot tell yet, it returns why. */
  async verify(): Promise<string | undefined> {
    try {
      await this.#whenVerified(() => Promise.resolve());
      return undefined;
    } catch (error) {
      if (isTransient(error)) return error.message;
      throw error;
    }
  }

  async handle(sender: string, request: GateRequest): Promise<GateResult> {
    if (request.op === 'status') return this.#status();
    checkSender(this.#settings, sender, request);
    return this.#turns.take(async () => {
      const checked = request.op === 'branch' ? request : await checkText(this.#settings, sender, request, this.#held);
      const earlier = await this.#queue.read(this.#queue.pathOf(checked)).catch(() => undefined);
      // Before the write, so that after a crash no older request can follow this one.
      await this.#queue.put({ sender, request: checked });
      try {
        return await this.#send(checked);
      } catch (error) {
        if (isTransient(error)) return { outcome: 'queued', detail: error.message };
        await (earlier ? this.#queue.put(earlier) : this.#queue.remove(checked));
        throw error;
      }
    });
  }

  /** Sends what waits. It throws only when the gate must not run. */
  async retry(onProblem: (problem: unknown) => void): Promise<GateResult[]> {
    const delay = this.#isVerified ? undefined : await this.verify();
    if (delay !== undefined) {
      onProblem(delay);
      return [];
    }
    const sent: GateResult[] = [];
    for (const path of await this.#queue.paths())
      try {
        const result = await this.#turns.take(() => this.#resend(path));
        if (result) sent.push(result);
      } catch (error) {
        onProblem(error);
        // Any other answer may be about this request alone.
        if (isTransient(error) && error.status !== 500) break;
      }
    return sent;
  }

  async #resend(path: string): Promise<GateResult | undefined> {
    const entry = await this.#queue.read(path);
    if (!entry) return undefined;
    try {
      checkSender(this.#settings, entry.sender, entry.request);
      return await this.#send(entry.request);
    } catch (error) {
      // The gate's own refusal is final. The forge's, such as of a revoked token, can be mended.
      if (error instanceof Refusal) await this.#queue.remove(entry.request);
      throw error;
    }
  }

  async #send(request: Write): Promise<GateResult> {
    const result = await this.#whenVerified(() => this.#outlet.write(request));
    await this.#queue.remove(request);
    return result;
  }

  async #whenVerified<Result>(work: () => Promise<Result>): Promise<Result> {
    if (this.#hold && performance.now() < this.#hold.untilMs) throw this.#hold.error;
    try {
      if (!this.#isVerified) await this.#outlet.verify();
      this.#isVerified = true;
      return await work();
    } catch (error) {
      if (error instanceof MeshError && error.code === 'config') this.#isVerified = false;
      if (isTransient(error) && error.retryAfterMs)
        this.#hold = { untilMs: performance.now() + Math.min(error.retryAfterMs, HOLD_MS_MAX), error };
      throw error;
    }
  }

  async #status(): Promise<GateResult> {
    const waiting = counted((await this.#queue.paths()).length, 'request');
    const doubt = this.#isVerified ? '' : ' It is not yet known that it cannot merge, so it writes nothing.';
    const detail = `It writes ${this.#settings.kind}, and has ${waiting} waiting.${doubt}`;
    return { outcome: 'ready', where: this.#outlet.where, detail };
  }
}
