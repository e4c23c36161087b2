export const LABEL_VALUES_MAX = { agent: 1000, job: 1000, source: 100 } as const;

export type LabelName = keyof typeof LABEL_VALUES_MAX;

/** The names that get series of their own. One keeps its place for as long as it exists, so series do not come and go. */
export class LabelValues {
  readonly #values = new Set<string>();
  readonly #max: number;
  leftOut: number = 0;

  constructor(label: LabelName) {
    this.#max = LABEL_VALUES_MAX[label];
  }

  has(value: string): boolean {
    return this.#values.has(value);
  }

  /** Takes all the names that exist now, and gives those that came and those that went. */
  update(existing: Iterable<string>): { added: string[]; removed: string[] } {
    const now = new Set(existing);
    const removed = [...this.#values].filter((value) => !now.has(value));
    for (const value of removed) this.#values.delete(value);
    const added = [...now].filter((value) => !this.#values.has(value)).slice(0, this.#max - this.#values.size);
    for (const value of added) this.#values.add(value);
    this.leftOut = now.size - this.#values.size;
    return { added, removed };
  }
}
