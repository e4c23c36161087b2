import type { ComponentChildren, VNode } from 'preact';
import type { Attention, FindingRow } from '#api';
import { ActionButton } from '../actions/actions.tsx';
import { addressOf } from '../live/address.ts';
import { Link } from '../parts/link.tsx';
import { Note, Prose } from '../parts/prose.tsx';
import { Empty } from '../parts/section.tsx';
import { State } from '../parts/state.tsx';
import { Ago } from '../parts/time.tsx';

function Problem(props: { severity: string; children: ComponentChildren; action?: ComponentChildren }): VNode {
  return (
    <li>
      <State of={props.severity} />
      <div class="grow">{props.children}</div>
      {props.action}
    </li>
  );
}

export function AttentionList({ rows }: { rows: Attention[] }): VNode {
  if (rows.length === 0) return <Empty text="Nothing is listed. `cpr doctor` checks this host's own setup." />;
  return (
    <ul class="rows problems">
      {rows.map(({ severity, title, detail, next_step: nextStep, route }) => (
        <Problem key={addressOf(route) + title} severity={severity}>
          <Link to={route} class="name">
            <Prose text={title} />
          </Link>
          <Note text={detail} />
          <Note text={nextStep} />
        </Problem>
      ))}
    </ul>
  );
}

export function FindingList({ rows }: { rows: FindingRow[] }): VNode {
  if (rows.length === 0) return <Empty text="No findings. `cpr ops install` schedules the checks that make them." />;
  return (
    <ul class="rows problems">
      {rows.map(({ id, severity, message, subject, rule, first_seen: firstSeen, ack }) => (
        <Problem
          key={id}
          severity={ack ? 'acknowledged' : severity}
          action={!ack && <ActionButton ask={{ action: 'ack', id }} />}
        >
          <Prose text={message} />
          <p class="note">
            {subject} · {rule} · since {firstSeen.slice(0, 10)}
          </p>
          {ack && (
            <p class="note">
              {ack.by}: {ack.why} · ends <Ago at={ack.until} />
            </p>
          )}
        </Problem>
      ))}
    </ul>
  );
}

/** What an agent, a job or a team reports of itself. */
export function Diagnoses({ of }: { of: { severity: string; message: string; next_step?: string }[] }): VNode | null {
  if (of.length === 0) return null;
  return (
    <ul class="rows problems">
      {of.map(({ severity, message, next_step: nextStep }) => (
        <Problem key={message} severity={severity}>
          <Prose text={message} />
          <Note text={nextStep} />
        </Problem>
      ))}
    </ul>
  );
}
