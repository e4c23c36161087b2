/** Runs the steps that share a key one after another. */
export class Turns {
  readonly #last = new Map<string, Promise<unknown>>();

  take<T>(key: string, step: () => Promise<T>): Promise<T> {
    const turn = (this.#last.get(key) ?? Promise.resolve()).then(step);
    const forget = (): boolean => this.#last.get(key) === ended && this.#last.delete(key);
    const ended: Promise<unknown> = turn.then(forget, forget);
    this.#last.set(key, ended);
    return turn;
  }
}
