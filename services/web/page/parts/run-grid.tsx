import type { JobSummary } from '@agent-cpr/client';
import type { VNode } from 'preact';
import { clockTime, timeTaken } from '../format.ts';
import { useNowMs } from '../live/clock.ts';
import { MARKS, toneOf } from '../tone.ts';
import { Link } from './link.tsx';

/** The newest is last. The keyboard skips the squares, and finds the same runs in the job's table. */
export function RunGrid({ job: { name, recent = [] } }: { job: JobSummary }): VNode {
  const nowMs = useNowMs();
  if (recent.length === 0) return <span class="muted">no run yet</span>;
  return (
    <div class="runs">
      {recent
        .toSorted((one, other) => one.slot.localeCompare(other.slot))
        .map((run) => {
          const tone = toneOf(run.outcome);
          const label = `${run.outcome}, ${clockTime(run.slot, nowMs)}, ${timeTaken(run, nowMs)}`;
          return (
            <Link
              key={run.run}
              to={{ view: 'job', name, run: run.run }}
              class={tone}
              title={label}
              aria-label={label}
              tabIndex={-1}
            >
              {MARKS[tone]}
            </Link>
          );
        })}
    </div>
  );
}
