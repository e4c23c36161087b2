import { childOf, isField, isLiteral, type Shape } from './shape.ts';

/**
 * Who writes a value, which decides what may change. What we `take` may only get wider, and what we `give` only
 * narrower. What hosts `share` is written and read by old and new alike. Of a type that is `named`, no part may go; the
 * rest is judged where it is used.
 */
export type Direction = 'take' | 'give' | 'share' | 'named';

const HAS_DEMANDS = ['object', 'function', 'command'];

/** Each way in which `now` fails someone who relied on `released`. An addition is none. */
export function breaksBetween(released: Shape, now: Shape, direction: Direction, path: string[] = []): string[] {
  const say = (at: string[], fault: string): string => `${at.join(' > ') || 'the whole'}: ${fault}`;
  const [before, after] = [released.children ?? {}, now.children ?? {}];
  const own = [presenceFaults, typeFaults, limitFaults].flatMap((faults) => faults(released, now, direction));
  const kept = Object.entries(before).flatMap(([key, child]) => {
    const successor = childOf(now, key);
    if (!successor) return say([...path, key], 'was removed');
    return breaksBetween(child, successor, directionOf(key, direction), [...path, key]);
  });
  const demanded = Object.entries(released.types.some((type) => HAS_DEMANDS.includes(type)) ? after : {})
    .filter(([key, { isOptional }]) => !Object.hasOwn(before, key) && isField(key) && !isOptional)
    .filter(([key]) => isRead(directionOf(key, direction)))
    .map(([key]) => say([...path, key], 'is new, and required'));
  return [...own.map((fault) => say(path, fault)), ...kept, ...demanded];
}

const isRead = (direction: Direction): boolean => direction === 'take' || direction === 'share';
const isWritten = (direction: Direction): boolean => direction === 'give' || direction === 'share';

function directionOf(key: string, parent: Direction): Direction {
  if (key.startsWith('type ')) return 'named';
  if (key.startsWith('shared ')) return 'share';
  if (!key.startsWith('(')) return parent;
  return parent === 'give' ? 'take' : parent === 'take' ? 'give' : parent;
}

function presenceFaults(released: Shape, now: Shape, direction: Direction): string[] {
  if (released.isOptional && !now.isOptional && isRead(direction)) return ['is now required'];
  return !released.isOptional && now.isOptional && isWritten(direction) ? ['may now be absent'] : [];
}

function typeFaults({ types: before }: Shape, { types: after }: Shape, direction: Direction): string[] {
  const lost = before.filter((type) => (isRead(direction) || isLiteral(type)) && !isAmong(type, after));
  // A result may gain a word, as it may gain a field. An old host would drop a shared message that had it.
  const isNewWord = (type: string): boolean => direction === 'give' && type.startsWith('"') && before.some(isLiteral);
  const gained = after.filter((type) => isWritten(direction) && !isAmong(type, before) && !isNewWord(type));
  return [
    ...(lost.length > 0 ? [`can no longer be ${lost.join(' or ')}`] : []),
    ...(gained.length > 0 ? [`may now be ${gained.join(' or ')}`] : []),
  ];
}

function isAmong(type: string, types: string[]): boolean {
  if (types.includes('any') || types.includes(type)) return true;
  if (type.startsWith('"')) {
    const matches = (other: string): boolean =>
      other.startsWith('/') && new RegExp(other.slice(1, -1)).test(String(JSON.parse(type)));
    return types.includes('string') || types.some(matches);
  }
  if (type.startsWith('/')) return types.includes('string');
  if (type === 'true' || type === 'false') return types.includes('boolean');
  if (/^-?\d+$/.test(type)) return isAmong('integer', types);
  return (type === 'integer' || isLiteral(type)) && types.includes('number');
}

function limitFaults({ limits: before = {} }: Shape, { limits: after = {} }: Shape, direction: Direction): string[] {
  if (!isRead(direction)) return [];
  return Object.keys({ ...before, ...after })
    .filter((name) => before[name] !== after[name])
    .filter((name) => direction === 'share' || isTighter(name, before[name], after[name]))
    .map((name) => `${name} was ${before[name] ?? 'not set'}, and is now ${after[name] ?? 'not set'}`);
}

function isTighter(name: string, before: string | undefined, after: string | undefined): boolean {
  if (name === 'default') return before !== undefined;
  if (before === undefined || after === undefined) return before === undefined;
  return /max/i.test(name) ? Number(after) < Number(before) : Number(after) > Number(before);
}
