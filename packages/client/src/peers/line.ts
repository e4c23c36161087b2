import { setTimeout as sleep } from 'node:timers/promises';
import type { CallInput, CallResult, Verb } from '@agent-cpr/calls';
import { callOrchestrator, isOutage } from '../orchestrator-call.ts';
import type { Router } from '../router.ts';

export const PATIENCE_MS = 30_000;
/** With no sign that there is a mesh at all, only a quick restart is waited out. */
const STRANGER_PATIENCE_MS = 2000;
/** A standby is silent, so an unanswered call is soon made again, for the next leader. */
const REPLY_MS = { first: 3000, longest: 12_000, least: 500 };
const PAUSE_MS = { first: 25, longest: 500 };

export interface Persistence {
  forMs?: number;
  /** How long the orchestrator is asked to hold the next attempt. */
  holdMs?: () => number;
  signal?: AbortSignal;
}

/** Makes calls that are safe to repeat, through restarts and failovers. */
export class Line {
  readonly #router: Router;
  #hasSeenMesh = false;

  constructor(router: Router) {
    this.#router = router;
  }

  async call<Name extends Verb>(
    verb: Name,
    params: CallInput<Name>,
    { forMs = PATIENCE_MS, holdMs, signal }: Persistence = {},
  ): Promise<CallResult<Name>> {
    const startMs = performance.now();
    const leftMs = (): number => startMs + forMs - performance.now();
    let replyMs = REPLY_MS.first;
    for (let pauseMs = PAUSE_MS.first; ; pauseMs = Math.min(pauseMs * 2, PAUSE_MS.longest)) {
      let wasConnected = false;
      try {
        const { connection } = await this.#router.mesh();
        wasConnected = true;
        const wait_ms = holdMs?.();
        const timeoutMs = Math.ceil(
          Math.max(Math.min((wait_ms ?? 0) + replyMs, leftMs()), (wait_ms ?? 0) + REPLY_MS.least),
        );
        const sent = holdMs ? { ...params, wait_ms } : params;
        const result = await callOrchestrator(connection, this.#router.jobsSender, verb, sent, timeoutMs);
        this.#hasSeenMesh = true;
        return result;
      } catch (error) {
        if (!isOutage(error) || this.#router.isClosed || signal?.aborted) throw error;
        if (error.code === 'timeout') replyMs = Math.min(replyMs * 2, REPLY_MS.longest);
        if (wasConnected && error.code !== 'no_daemon') this.#hasSeenMesh = true;
        const isHopeless = !this.#hasSeenMesh && performance.now() - startMs > STRANGER_PATIENCE_MS;
        if (isHopeless || leftMs() < pauseMs) throw error;
      }
      await sleep(pauseMs);
    }
  }
}
