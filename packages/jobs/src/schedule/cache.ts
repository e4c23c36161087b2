/** Remembers up to `sizeMax` answers, and starts afresh when it is full. */
export class Cache<Key, Value> {
  readonly #values = new Map<Key, Value>();
  readonly #sizeMax: number;

  constructor(sizeMax: number) {
    this.#sizeMax = sizeMax;
  }

  get(key: Key, make: (key: Key) => Value): Value {
    const known = this.#values.get(key);
    if (known !== undefined) return known;
    const value = make(key);
    if (this.#values.size >= this.#sizeMax) this.#values.clear();
    this.#values.set(key, value);
    return value;
  }
}
