import { StringDecoder } from 'node:string_decoder';
import { JOB_LIMITS } from '@agent-cpr/calls';
import type { Redactor } from '@agent-cpr/redact';

/** Kept beyond the limit and never shown, so that a secret which lies across a cut is still known for one. */
const MARGIN_CHARS = 8192;
const END_CHARS = 2 * MARGIN_CHARS;

/** The start and the end of what a program prints, in bounded memory. */
export class Capture {
  readonly #bytesMax: number;
  readonly #headChars: number;
  #head = '';
  #end = '';
  #chars = 0;

  constructor(bytesMax: number = JOB_LIMITS.outputBytes) {
    this.#bytesMax = bytesMax;
    this.#headChars = bytesMax + MARGIN_CHARS;
  }

  get isEmpty(): boolean {
    return this.#chars === 0;
  }

  add(text: string): this {
    this.#chars += text.length;
    if (this.#head.length < this.#headChars) this.#head += text.slice(0, this.#headChars - this.#head.length);
    this.#end = (this.#end + text).slice(-END_CHARS);
    return this;
  }

  /** Redacted and capped. */
  text(redactor: Redactor): string {
    const { shown, isCut } = this.#shown(redactor, this.#head);
    return isCut ? `${shown}\n[The output was cut at ${this.#bytesMax / 1024} KiB.]\n` : shown;
  }

  /** A line that is still being printed could end in half a secret, so it is held back. */
  wholeLines(redactor: Redactor): string {
    const isFull = this.#chars > this.#headChars;
    return this.#shown(redactor, isFull ? this.#head : this.#head.slice(0, this.#head.lastIndexOf('\n') + 1)).shown;
  }

  /** The last characters, redacted. */
  ending(redactor: Redactor, chars: number): string {
    const text = redactor
      .text(this.#end)
      .slice(this.#chars > END_CHARS ? MARGIN_CHARS : 0)
      .trim();
    return text.length > chars ? `…${text.slice(-chars).replace(/^[\udc00-\udfff]/, '')}` : text;
  }

  /** The last line that is not blank, as it was printed. */
  get lastLine(): string {
    return this.#end.trimEnd().split('\n').at(-1) ?? '';
  }

  #shown(redactor: Redactor, raw: string): { shown: string; isCut: boolean } {
    const isFull = this.#chars > this.#headChars;
    const redacted = redactor.text(raw);
    const bytes = Buffer.from(isFull ? redacted.slice(0, -MARGIN_CHARS) : redacted);
    // The decoder holds back a character that the cut has split.
    const shown = new StringDecoder('utf8').write(bytes.subarray(0, this.#bytesMax));
    return { shown, isCut: isFull || bytes.length > this.#bytesMax };
  }
}
