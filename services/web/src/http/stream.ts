import type { Writable } from 'node:stream';
import { BEAT_EVERY_MS, WEB_LIMITS } from './limits.ts';

/** One browser's server-sent events. While it does not read, only the newest frame is kept, and in the end it is dropped. */
export class FrameStream {
  readonly #out: Writable;
  #unsent: string | undefined;
  #stall: NodeJS.Timeout | undefined;

  constructor(out: Writable) {
    this.#out = out;
    const beat = (): void => this.#write(`event: beat\ndata: ${new Date().toISOString()}\n\n`);
    const beats = setInterval(beat, BEAT_EVERY_MS);
    out.on('drain', () => {
      clearTimeout(this.#stall);
      this.#stall = undefined;
      if (this.#unsent !== undefined) this.send(this.#unsent);
    });
    out.on('close', () => {
      clearInterval(beats);
      clearTimeout(this.#stall);
    });
  }

  send(json: string): void {
    this.#unsent = this.#stall ? json : undefined;
    this.#write(`data: ${json}\n\n`);
  }

  #write(text: string): void {
    if (this.#stall || this.#out.destroyed || this.#out.write(text)) return;
    this.#stall = setTimeout(() => this.#out.destroy(), WEB_LIMITS.stalledMs);
  }
}
