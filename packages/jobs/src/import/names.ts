import { isName } from '@agent-cpr/protocol';

/** Leaves room for a number. */
const STEM_CHARS_MAX = 56;

const isUsable = (name: string): boolean => isName(name) && name !== '__proto__';

/** Gives out valid names, each once. A name in `wanted` that is valid as it is goes to no other job. */
export function nameGiver(wanted: string[]): (name: string, id: string) => string {
  const unclaimed = new Set(wanted.filter(isUsable));
  const taken = new Set(unclaimed);
  const counts = new Map<string, number>();
  return (name, id) => {
    if (unclaimed.delete(name)) return name;
    const stem = [name, `job-${id}`].map(slugOf).find(isUsable) ?? 'job';
    let given = stem;
    while (taken.has(given)) {
      const count = (counts.get(stem) ?? 1) + 1;
      counts.set(stem, count);
      given = `${stem}-${count}`;
    }
    taken.add(given);
    return given;
  };
}

function slugOf(name: string): string {
  return name
    .normalize('NFKD')
    .replace(/\p{M}/gu, '')
    .replace(/[^\w]+/g, '-')
    .slice(0, STEM_CHARS_MAX)
    .replace(/^-|-$/g, '');
}
