import type { BeatEveryMs, Frame } from '#api';

const BEAT_EVERY_MS: BeatEveryMs = 2000;
export const SILENCE_MS_MAX = 3 * BEAT_EVERY_MS;
const RETRY_MS = 1500;

export interface StreamListener {
  onFrame: (frame: Frame) => void;
  onBeat: (serverMs: number) => void;
  onCut: () => void;
  /** The service answers, but not with the view. */
  onRefused: (status: number, message: string) => void;
}

/** Follows a view until the returned function is called, and opens it anew whenever it breaks or falls silent. */
export function followView(address: string, listener: StreamListener): () => void {
  const stopped = new AbortController();
  let source: EventSource | undefined;
  let timer: number | undefined;
  const after = (ms: number, step: () => void): void => {
    clearTimeout(timer);
    timer = window.setTimeout(step, ms);
  };
  const cut = (): void => {
    source?.close();
    listener.onCut();
    after(RETRY_MS, open);
  };
  const open = (): void => {
    const opened = (source = new EventSource(`api/stream${address}`));
    after(SILENCE_MS_MAX, cut);
    opened.addEventListener('message', ({ data }: MessageEvent<string>) => {
      after(SILENCE_MS_MAX, cut);
      listener.onFrame(JSON.parse(data) as Frame);
    });
    opened.addEventListener('beat', ({ data }: MessageEvent<string>) => {
      after(SILENCE_MS_MAX, cut);
      listener.onBeat(Date.parse(data));
    });
    opened.addEventListener('error', () => {
      if (opened.readyState === EventSource.CLOSED) void askWhy(address, listener, stopped.signal);
      cut();
    });
  };
  open();
  return () => {
    stopped.abort();
    source?.close();
    clearTimeout(timer);
  };
}

/** An EventSource tells neither the status nor the body of a refusal. */
async function askWhy(address: string, listener: StreamListener, signal: AbortSignal): Promise<void> {
  const response = await fetch(`api/view${address}`, { signal }).catch(() => null);
  if (!response || response.ok) return;
  const body = (await response.json().catch(() => null)) as Pick<Frame, 'error'> | null;
  if (signal.aborted) return;
  listener.onRefused(response.status, body?.error?.message ?? `The service answered with status ${response.status}.`);
}
