import type { Values } from './parse.ts';

/** The arguments of one command, by name. The parser has checked their kinds, and that the required ones are there. */
export class Given {
  readonly #values: Values;

  constructor(values: Values) {
    this.#values = values;
  }

  has(name: string): boolean {
    return this.#values[name] !== undefined;
  }

  text(name: string): string | undefined {
    return this.#values[name]?.toString();
  }

  /** Scripts pass `--role "$ROLE"` whether or not it is set, and mean "none" by the empty text. */
  filled(name: string): string | undefined {
    return this.text(name) || undefined;
  }

  required(name: string): string {
    return this.text(name) ?? '';
  }

  number(name: string): number | undefined {
    return this.has(name) ? Number(this.#values[name]) : undefined;
  }

  numbers(name: string): number[] | undefined {
    const value = this.#values[name];
    return Array.isArray(value) && value.length > 0 ? value : undefined;
  }
}
