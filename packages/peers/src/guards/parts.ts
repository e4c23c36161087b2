import type { TaskPart } from '@agent-cpr/calls';

export const bytesOf = (base64: string): Buffer => Buffer.from(base64, 'base64');

/** Every text that a part holds, with its bytes read as UTF-8. */
export function stringsOfPart({ text, data, raw, url, filename, media_type }: TaskPart): string[] {
  const content = raw === undefined ? undefined : bytesOf(raw).toString();
  return [text, ...stringsOfData(data), content, url, filename, media_type].filter((each) => each !== undefined);
}

/** The values in their order, then the keys. It uses no recursion, since a peer chooses the depth. */
function stringsOfData(data: unknown): string[] {
  const values: string[] = [];
  const keys: string[] = [];
  for (const stack = [data]; stack.length > 0;) {
    const item = stack.pop();
    if (typeof item === 'string' || typeof item === 'number') values.push(String(item));
    if (typeof item !== 'object' || item === null) continue;
    for (const [key, value] of Object.entries(item).reverse()) {
      if (!Array.isArray(item)) keys.push(key);
      stack.push(value);
    }
  }
  return values.concat(keys);
}
