import type { Task, TaskPart } from '@agent-cpr/calls';

export interface Outbound {
  text: string;
  parts?: TaskPart[];
  artifacts?: Task['artifacts'];
}

export const bytesOf = (base64: string): Buffer => Buffer.from(base64, 'base64');

export function stringsOf({ text, parts = [], artifacts = [] }: Outbound): string[] {
  const allParts = [...parts, ...artifacts.flatMap((artifact) => artifact.parts)];
  return [text, ...allParts.flatMap(stringsOfPart), ...artifacts.flatMap(({ name }) => name ?? [])];
}

/** Every text that a part holds, with its bytes read as UTF-8. */
function stringsOfPart({ text, data, raw, url, filename, media_type }: TaskPart): string[] {
  const content = raw === undefined ? undefined : bytesOf(raw).toString();
  return [text, ...stringsOfData(data), content, url, filename, media_type].filter((each) => each !== undefined);
}

/** Its values alone, and then with their keys. It uses no recursion, since a peer chooses the depth. */
function stringsOfData(data: unknown): string[] {
  const values: string[] = [];
  const withKeys: string[] = [];
  const stack: [key: string, item: unknown][] = [['', data]];
  for (let next = stack.pop(); next; next = stack.pop()) {
    const [key, item] = next;
    if (key !== '') withKeys.push(key);
    if (typeof item === 'object' && item !== null)
      for (const [name, value] of Object.entries(item).reverse()) stack.push([Array.isArray(item) ? '' : name, value]);
    else if (item !== undefined) {
      const text = typeof item === 'string' ? item : JSON.stringify(item);
      values.push(text);
      withKeys.push(text);
    }
  }
  return values.concat(withKeys);
}
