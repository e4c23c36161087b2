/** In UTC. A message names a day, not an age, so that it reads the same tomorrow. */
export function dayOf(ms: number): string {
  return new Date(ms).toISOString().slice(0, 10);
}
