import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Incident } from '#api';
import { timeTaken } from '../format.ts';
import { useNowMs } from '../live/clock.ts';
import { Link } from '../parts/link.tsx';
import { Prose } from '../parts/prose.tsx';
import { Empty } from '../parts/section.tsx';
import { State } from '../parts/state.tsx';
import { Ago, Clock } from '../parts/time.tsx';
import type { Tone } from '../tone.ts';

type Step = Incident['steps'][number];
const STEP_TONES: Record<Step['kind'], Tone> = { fault: 'bad', action: 'busy', alert: 'warn', recovery: 'good' };

/** The first `unfolded` show their timelines at once. */
export function IncidentList({ rows, unfolded }: { rows: Incident[]; unfolded: number }): VNode {
  if (rows.length === 0) return <Empty text="No incidents on record. `cpr events` shows all that happened." />;
  return (
    <ul class="rows">
      {rows.map((incident, index) => (
        <IncidentItem key={incident.id} incident={incident} startsOpen={index < unfolded} />
      ))}
    </ul>
  );
}

function IncidentItem({ incident, startsOpen }: { incident: Incident; startsOpen: boolean }): VNode {
  const { agent, title, opened_at: openedAt, closed_at: closedAt, steps } = incident;
  const [isOpen, setOpen] = useState(startsOpen);
  const taken = timeTaken({ started_at: openedAt, ended_at: closedAt }, useNowMs());
  return (
    <li>
      <details class="grow" open={isOpen} onToggle={(event) => setOpen(event.currentTarget.open)}>
        <summary>
          <span class="grow name">{title.includes(agent) ? title : `${agent}: ${title}`}</span>
          {closedAt ? (
            <State of="recovered" label={closedAt === openedAt ? 'asked for' : `closed in ${taken}`} />
          ) : (
            <State of="open" label={`open for ${taken}`} />
          )}
          <span class="muted">
            <Ago at={openedAt} />
          </span>
        </summary>
        <ol class="timeline">
          {steps.map(({ at, kind, text, by, outcome }, index) => (
            <li key={index}>
              <Clock at={at} />
              <State of={kind} tone={STEP_TONES[kind]} />
              <p>
                <Prose text={text} /> {by && <span class="tag">asked by {by}</span>}{' '}
                {kind === 'action' && outcome && outcome !== 'ok' && <span class="tag bad">{outcome}</span>}
              </p>
            </li>
          ))}
        </ol>
        <Link to={{ view: 'agent', name: agent }} class="more">
          More on {agent} →
        </Link>
      </details>
    </li>
  );
}
