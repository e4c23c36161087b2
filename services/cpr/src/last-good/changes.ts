import { basename, dirname } from 'node:path';
import { configDifferences, readHermesConfig } from '@agent-cpr/hermes';
import type { Agent } from '../agent.ts';
import { changedFiles, type ConfigVersions } from './store.ts';

const CHANGES_MAX = 50;

/** How the config differs from the last one that ran healthy, a line for each change, without secrets. */
export async function describeChanges(agent: Agent): Promise<string[]> {
  const files = (await changedFiles(agent).catch(() => undefined)) ?? [];
  const [first] = files;
  if (!first) return [];
  const settings =
    agent.config.gateway.kind === 'hermes'
      ? configDifferences(await readHermesConfig(dirname(first.copy)), await agent.secrets.hermesConfig())
      : [];
  const changes = [...files.map(describeLines), ...settings];
  return changes.length > CHANGES_MAX
    ? [...changes.slice(0, CHANGES_MAX), `And ${changes.length - CHANGES_MAX} more.`]
    : changes;
}

/** Numbers only: raw text cannot be redacted with certainty. */
export function describeLines({ path, good, current }: Omit<ConfigVersions, 'copy'>): string {
  if (good === undefined || current === undefined)
    return `${basename(path)} was ${good === undefined ? 'added' : 'removed'}.`;
  const [before = [], after = []] = [good, current].map((text) => text.split('\n'));
  const shorter = Math.min(before.length, after.length);
  let head = 0;
  while (head < shorter && before[head] === after[head]) head += 1;
  let tail = 0;
  while (tail < shorter - head && before.at(-1 - tail) === after.at(-1 - tail)) tail += 1;
  const last = after.length - tail;
  return `${basename(path)} differs ${last > head + 1 ? `between lines ${head + 1} and ${last}` : `at line ${head + 1}`}.`;
}
