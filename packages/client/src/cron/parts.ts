export const PART_BYTES_MAX: number = 500 * 1024;

/** Lists whose JSON is at most `bytesMax` long, unless one item is longer. There is always a last one, maybe empty. */
export async function* inParts<Item>(
  items: Iterable<Item> | AsyncIterable<Item>,
  bytesMax: number = PART_BYTES_MAX,
): AsyncGenerator<{ part: Item[]; isLast: boolean }> {
  let part: Item[] = [];
  let bytes = 1;
  for await (const item of items) {
    const itemBytes = Buffer.byteLength(JSON.stringify(item)) + 1;
    if (part.length > 0 && bytes + itemBytes > bytesMax) {
      yield { part, isLast: false };
      [part, bytes] = [[], 1];
    }
    part.push(item);
    bytes += itemBytes;
  }
  yield { part, isLast: true };
}
