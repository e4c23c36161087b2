const NAME = /^[A-Za-z][\w+-]*(\/[\w+-]+)*$/;

/** One name for all of a zone's names, such as UTC for Etc/UTC. Undefined for what is no zone. */
export function canonicalZone(name: string): string | undefined {
  if (!NAME.test(name)) return undefined;
  try {
    return new Intl.DateTimeFormat('en-US', { timeZone: name }).resolvedOptions().timeZone;
  } catch {
    return undefined;
  }
}

/** With the letter case that the C library needs, and otherwise as it was typed. */
export function spelledZone(typed: string): string {
  const canonical = canonicalZone(typed);
  return canonical?.toLowerCase() === typed.toLowerCase() ? canonical : typed;
}

/** Gives a test of whether a value of TZ selects this zone. */
export function zoneTest(wanted: string): (value: string) => boolean {
  const canonical = canonicalZone(wanted);
  const answers = new Map<string, boolean>();
  return (value) => {
    const name = value.replace(/^:?(\/usr\/share\/zoneinfo\/)?/, '');
    // The C library takes europe/berlin for UTC.
    const isSame =
      answers.get(name) ??
      (name === wanted ||
        (canonical !== undefined &&
          canonicalZone(name) === canonical &&
          (canonical === 'UTC' || spelledZone(name) === name)));
    answers.set(name, isSame);
    return isSame;
  };
}

/** A tie goes to the first by name, so that it is settled alike each day. */
export function commonestZone(zones: string[]): string | undefined {
  const counts = new Map<string, number>();
  for (const zone of zones.toSorted()) counts.set(zone, (counts.get(zone) ?? 0) + 1);
  return [...counts].sort(([, a], [, b]) => b - a)[0]?.[0];
}
