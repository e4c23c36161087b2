import type { Target } from '@agent-cpr/config';
import { sleep } from '@agent-cpr/proc';
import { messageOf } from '@agent-cpr/protocol';
import { withinLimits, type Notice } from './notice.ts';
import type { Failure, MeshLogin, Part } from './sender.ts';

export interface Progress {
  /** How many parts an earlier attempt got through. They are not sent again. */
  partsAccepted?: number;
  /** Awaited after each accepted part but the last, so that the count can be saved. */
  onPart?(partsAccepted: number): void | Promise<void>;
  signal?: AbortSignal;
  /** Needed for a `peer` target. */
  login?: MeshLogin;
}

export interface Attempt {
  parts: number;
  partsAccepted: number;
  /** Absent when every part was accepted. Its reason is safe to print. */
  failure?: Failure;
}

/** When each target may next be sent to, on the monotonic clock. */
const quietUntilMs = new Map<string, number>();

/** One attempt to send a notice, at the target's pace. It stops at the first part that is not accepted. */
export async function deliver(target: Target, notice: Notice, progress: Progress = {}): Promise<Attempt> {
  const { planFor } = await import('./senders/index.ts');
  const { parts, gapMs } = planFor(target.kind, target, withinLimits(notice), progress.login);
  let partsAccepted = progress.partsAccepted ?? 0;
  for (const part of parts.slice(partsAccepted)) {
    const failure = await paced(part, JSON.stringify(target), gapMs, progress.signal).catch(
      (error: unknown): Failure => ({ isPermanent: false, reason: messageOf(error) }),
    );
    if (failure) {
      const reason = (await import('./reason.ts')).safeReason(failure.reason, target);
      return { parts: parts.length, partsAccepted, failure: { ...failure, reason } };
    }
    partsAccepted += 1;
    if (partsAccepted < parts.length) await progress.onPart?.(partsAccepted);
  }
  return { parts: parts.length, partsAccepted };
}

async function paced(part: Part, key: string, gapMs: number, signal?: AbortSignal): Promise<Failure | undefined> {
  signal?.throwIfAborted();
  if (gapMs === 0) return part(signal);
  const leftMs = (): number => (quietUntilMs.get(key) ?? 0) - performance.now();
  while (leftMs() > 0) await sleep(leftMs(), undefined, { signal });
  for (const [other, untilMs] of quietUntilMs) if (untilMs < performance.now()) quietUntilMs.delete(other);
  const keepQuiet = (): void => void quietUntilMs.set(key, performance.now() + gapMs);
  keepQuiet();
  // Counted again from the answer, since the request may have been slow to arrive.
  return part(signal).finally(keepQuiet);
}

/** Rejects, with a reason that is safe to print, unless the URL answers a GET with success. */
export async function pingDeadMan(url: string): Promise<void> {
  const { httpPart } = await import('./http.ts');
  const failure = await httpPart({ url })();
  if (failure) throw new Error(failure.reason);
}
