/** However many scrape, the mesh is asked no more often than this. */
const REUSE_MS = 1000;

/** One part of the mesh, as it was when last asked for. After a failure it has no value, rather than an old one. */
export class Reading<Value> {
  value: Value | undefined;
  isCurrent: boolean = false;
  readAtMs: number | undefined;
  readonly #read: () => Promise<Value>;
  #latest: Promise<void> | undefined;

  constructor(read: () => Promise<Value>) {
    this.#read = read;
  }

  refresh(): Promise<void> {
    return (this.#latest ??= this.#readNow());
  }

  async #readNow(): Promise<void> {
    try {
      this.value = await this.#read();
      this.isCurrent = true;
      this.readAtMs = Date.now();
    } catch {
      this.value = undefined;
      this.isCurrent = false;
    }
    setTimeout(() => (this.#latest = undefined), REUSE_MS).unref();
  }
}
