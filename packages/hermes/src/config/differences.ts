import { shortened } from '@agent-cpr/protocol';
import { HIDDEN } from './allow-list.ts';
import { leavesOf, type HermesConfig } from './tree.ts';
import { visibleConfig } from './visible.ts';

const LINE_CHARS_MAX = 1000;

interface Setting {
  value: string;
  shown: string;
}

/**
 * What changed from one config to another, a line for each setting. Values that read-config hides stay hidden.
 * A file that does not parse has no settings to compare.
 */
export function configDifferences(before: HermesConfig, after: HermesConfig): string[] {
  const variables = differences(variablesOf(before), variablesOf(after));
  const settings = after.problem ? [] : differences(settingsOf(before), settingsOf(after));
  return [...settings, ...variables].map((line) => shortened(line, LINE_CHARS_MAX));
}

function differences(before: Map<string, Setting>, after: Map<string, Setting>): string[] {
  return [...new Set([...before.keys(), ...after.keys()])].flatMap((key) => {
    const [was, is] = [before.get(key), after.get(key)];
    if (was?.value === is?.value) return [];
    if (!was || !is) return `${key} was ${is ? `added, as ${is.shown}` : 'removed'}.`;
    return was.shown === is.shown ? `${key} was changed.` : `${key} went from ${was.shown} to ${is.shown}.`;
  });
}

/** The view has the tree's shape, so their leaves pair up. Keys come from the view, since a key can hold a secret too. */
function settingsOf({ tree }: HermesConfig): Map<string, Setting> {
  const values = leavesOf(tree);
  return new Map(
    leavesOf(visibleConfig(tree)).map(({ path, value }, index) => [
      path.join('.'),
      { value: JSON.stringify(values[index]?.value), shown: value === HIDDEN ? HIDDEN : JSON.stringify(value) },
    ]),
  );
}

function variablesOf({ dotenv }: HermesConfig): Map<string, Setting> {
  return new Map(Object.entries(dotenv).map(([name, value]) => [`${name} in .env`, { value, shown: HIDDEN }]));
}
