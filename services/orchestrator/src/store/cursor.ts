import type { Message, StreamName, Streams } from './streams.ts';

const SCAN_LANES = 32;
const READS_BEFORE_FIXING_THE_END = 3;

/** Reads a range of a stream in many lanes at once, so its messages come in no order. */
export async function scan(
  streams: Streams,
  name: StreamName,
  { firstSeq, lastSeq }: { firstSeq: number; lastSeq: number },
  take: (message: Message) => void,
): Promise<void> {
  const width = Math.ceil((lastSeq - firstSeq + 1) / SCAN_LANES);
  const readLane = async (lane: number): Promise<void> => {
    const end = Math.min(firstSeq + (lane + 1) * width, lastSeq + 1);
    for (let seq = firstSeq + lane * width; seq < end; seq += 1) {
      const message = await streams.from(name, seq);
      if (!message || message.seq >= end) return;
      take(message);
      seq = message.seq;
    }
  };
  await Promise.all(Array.from({ length: SCAN_LANES }, (_, lane) => readLane(lane)));
}

/** Every message of a stream, in order, and a cursor at their end. */
export async function readWhole(
  streams: Streams,
  name: StreamName,
): Promise<{ messages: Message[]; cursor: Cursor; created: string }> {
  const extent = await streams.extent(name);
  const cursor = new Cursor(streams, name, extent.lastSeq);
  const messages: Message[] = [];
  await scan(streams, name, extent, (message) => messages.push(message));
  // A record that was replaced during the scan has moved past its end.
  await cursor.readOn((message) => messages.push(message));
  return { messages: messages.sort((a, b) => a.seq - b.seq), cursor, created: extent.created };
}

/** How far a stream has been read. What this process wrote itself is not read back. */
export class Cursor {
  readonly #streams: Streams;
  readonly #name: StreamName;
  readonly #written = new Set<number>();
  #seq: number;

  constructor(streams: Streams, name: StreamName, seq: number) {
    this.#streams = streams;
    this.#name = name;
    this.#seq = seq;
  }

  /** Everything up to here has been seen. */
  get seq(): number {
    return this.#seq;
  }

  get highestSeen(): number {
    return Math.max(this.#seq, ...this.#written);
  }

  wrote(seq: number): void {
    if (seq > this.#seq) this.#written.add(seq);
  }

  async readOn(take: (message: Message) => void): Promise<void> {
    let lastSeq = Infinity;
    for (let reads = 1; ; reads += 1) {
      while (this.#written.delete(this.#seq + 1)) this.#seq += 1;
      const message = this.#seq < lastSeq ? await this.#streams.from(this.#name, this.#seq + 1) : undefined;
      if (!message) return;
      this.#seq = Math.max(this.#seq, message.seq);
      for (const seq of this.#written) if (seq <= this.#seq) this.#written.delete(seq);
      take(message);
      // Under a steady stream of writes there is always one more, so the reading is given an end.
      if (reads === READS_BEFORE_FIXING_THE_END) ({ lastSeq } = await this.#streams.extent(this.#name));
    }
  }
}
