import { StringDecoder } from 'node:string_decoder';
import { JOB_LIMITS } from '@agent-cpr/calls';
import type { Redactor } from '@agent-cpr/redact';

/** Kept beyond the limit and never shown, so that a secret which lies across a cut is still known for one. */
const MARGIN_CHARS = 8192;
const HEAD_CHARS = JOB_LIMITS.outputBytes + MARGIN_CHARS;
const END_CHARS = 2 * MARGIN_CHARS;

export const CUT_NOTE = `\n[The output was cut at ${JOB_LIMITS.outputBytes / 1024} KiB.]\n`;

/** The start and the end of what a program prints, in bounded memory. */
export class Capture {
  #head = '';
  #end = '';
  #chars = 0;

  get isEmpty(): boolean {
    return this.#chars === 0;
  }

  add(text: string): this {
    this.#chars += text.length;
    if (this.#head.length < HEAD_CHARS) this.#head += text.slice(0, HEAD_CHARS - this.#head.length);
    this.#end = (this.#end + text).slice(-END_CHARS);
    return this;
  }

  /** Redacted and capped. */
  text(redactor: Redactor): string {
    const { shown, isCut } = this.#shown(redactor, this.#head);
    return isCut ? shown + CUT_NOTE : shown;
  }

  /** A line that is still being printed could end in half a secret, so it is held back. */
  wholeLines(redactor: Redactor): string {
    const isFull = this.#chars > HEAD_CHARS;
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
    const isFull = this.#chars > HEAD_CHARS;
    const redacted = redactor.text(raw);
    const bytes = Buffer.from(isFull ? redacted.slice(0, -MARGIN_CHARS) : redacted);
    // The decoder holds back a character that the cut has split.
    const shown = new StringDecoder('utf8').write(bytes.subarray(0, JOB_LIMITS.outputBytes));
    return { shown, isCut: isFull || bytes.length > JOB_LIMITS.outputBytes };
  }
}
