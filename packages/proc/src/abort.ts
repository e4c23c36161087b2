import { setMaxListeners } from 'node:events';

/** Aborts with `signal`, or at the deadline. Node 20 collects an AbortSignal.timeout that only AbortSignal.any holds. */
export function withDeadline(signal: AbortSignal, timeoutMs: number): AbortSignal {
  const deadline = new AbortController();
  setTimeout(() => deadline.abort(new DOMException('It took too long.', 'TimeoutError')), timeoutMs).unref();
  return AbortSignal.any([signal, deadline.signal]);
}

/**
 * A controller that `parent` aborts too. Abort it once its work is done, and `parent` keeps nothing of it.
 * AbortSignal.any leaves up to a KiB on each of its sources for as long as they live, which a service's own signal does.
 */
export function childOf(parent: AbortSignal | undefined): AbortController {
  const child = new AbortController();
  if (!parent) return child;
  const follow = (): void => child.abort(parent.reason);
  setMaxListeners(0, parent);
  parent.addEventListener('abort', follow);
  child.signal.addEventListener('abort', () => parent.removeEventListener('abort', follow));
  if (parent.aborted) follow();
  return child;
}
