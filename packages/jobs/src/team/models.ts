import { fitsPattern } from '@agent-cpr/protocol';
import type { Member, Team } from '@agent-cpr/calls';

/** What each member runs on, by the member's name. */
export type Drivers = Readonly<Record<string, Pick<Member, 'model' | 'provider'>>>;

/** How these members, running at once, would break the policy. Each is a sentence with its fix. */
export function modelFaults(policy: Team['models'], drivers: Drivers): string[] {
  const denied = policy?.deny ?? [];
  const caps = Object.entries(policy?.at_most ?? {});
  if (denied.length + caps.length === 0) return [];
  const members = Object.entries(drivers);
  const faults = members.flatMap(([name, driver]) => {
    if (driver.model === undefined)
      return `${name} names no model, so it cannot be shown to keep to the model policy. Give it a model.`;
    const pattern = denied.find((candidate) => runsOn(driver, candidate));
    return pattern === undefined
      ? []
      : `${name} would run ${driver.model}, which models.deny forbids with "${pattern}". Choose another model.`;
  });
  for (const [pattern, most] of caps) {
    const names = members.filter(([, driver]) => runsOn(driver, pattern)).map(([name]) => name);
    if (names.length > most)
      faults.push(
        `${names.join(' and ')} would run a model like "${pattern}", and models.at_most allows ${most}. Choose another model.`,
      );
  }
  return faults;
}

/** A model is the same one with or without its provider in front. */
function runsOn({ model, provider }: Drivers[string], pattern: string): boolean {
  if (model === undefined) return false;
  const parts = [...(provider === undefined ? [] : [provider]), ...model.split('/')];
  return parts.some((_, index) => fitsPattern(parts.slice(index).join('/').toLowerCase(), pattern.toLowerCase()));
}
