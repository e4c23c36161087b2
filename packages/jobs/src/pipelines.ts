import type { Job, Jobs } from '@agent-cpr/calls';
import { likelyMeant } from '@agent-cpr/protocol';

/** A suggestion compares a name with every job's, so only the first faults get one. */
const SUGGESTIONS_MAX = 20;
const CYCLES_MAX = 20;
const PATH_SHOWN = 12;

/** Unknown names and cycles in `after` and `context_from`, over a whole set of jobs. */
export function pipelineFaults(jobs: Jobs): string[] {
  const byName = new Map(Object.entries(jobs));
  return [...unknownNames(byName), ...cyclesIn(byName).map(cycleFault)];
}

function unknownNames(jobs: Map<string, Job>): string[] {
  const faults: string[] = [];
  for (const [name, job] of jobs)
    for (const key of ['after', 'context_from'] as const)
      for (const upstream of new Set(job[key])) {
        if (jobs.has(upstream)) continue;
        const others = faults.length < SUGGESTIONS_MAX ? [...jobs.keys()].filter((other) => other !== name) : [];
        const meant = likelyMeant(upstream, others);
        const fix = meant ? `Did you mean ${meant}?` : `Add that job, or take it out of ${key}.`;
        faults.push(`${name}: Its ${key} names ${upstream}, but there would be no such job. ${fix}`);
      }
  return faults;
}

/** The first cycles, each job followed by one it depends on. It keeps its own stack, since a chain may be thousands long. */
export function cyclesIn(jobs: Map<string, Job>): string[][] {
  const cycles: string[][] = [];
  const states = new Map<string, 'open' | 'done'>();
  const path: { name: string; waiting: string[] }[] = [];
  const enter = (name: string): void => {
    const { after = [], context_from: contexts = [] } = jobs.get(name) ?? {};
    states.set(name, 'open');
    path.push({ name, waiting: [...new Set([...after, ...contexts.filter((other) => other !== name)])] });
  };
  for (const root of jobs.keys()) {
    if (!states.has(root)) enter(root);
    for (let step = path.at(-1); step; step = path.at(-1)) {
      const upstream = step.waiting.pop();
      if (upstream === undefined) {
        states.set(step.name, 'done');
        path.pop();
      } else if (!states.has(upstream)) enter(upstream);
      else if (states.get(upstream) === 'open' && cycles.length < CYCLES_MAX) {
        const names = path.map(({ name }) => name);
        cycles.push(names.slice(names.indexOf(upstream)));
      }
    }
  }
  return cycles;
}

function cycleFault(cycle: string[]): string {
  const [name = ''] = cycle;
  const shown =
    cycle.length > PATH_SHOWN ? cycle.toSpliced(PATH_SHOWN, Infinity, `${cycle.length - PATH_SHOWN} more`) : cycle;
  return `${name}: It depends on itself: ${[...shown, name].join(' -> ')}. Remove one of these links from after or context_from.`;
}
