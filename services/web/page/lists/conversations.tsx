import type { Conversation } from '@agent-cpr/client';
import { counted } from '@agent-cpr/protocol';
import type { VNode } from 'preact';
import { Link } from '../parts/link.tsx';
import { Empty } from '../parts/section.tsx';
import { State } from '../parts/state.tsx';
import { Ago } from '../parts/time.tsx';

export function ConversationList({ rows }: { rows: Conversation[] }): VNode {
  if (rows.length === 0) return <Empty text="No conversations. `cpr ask AGENT hello` starts one." />;
  return (
    <ul class="rows">
      {rows.map(({ parties, tasks, pending, last_at: lastAt }) => (
        <li key={parties.join(' ')}>
          <Link to={{ view: 'conversation', name: parties.join(' ') }} class="name grow">
            {parties.join(' ⇄ ')}
          </Link>
          {pending > 0 && <State of="pending" label={`${pending} waiting`} />}
          <span class="muted">
            {counted(tasks, 'task')} · <Ago at={lastAt} />
          </span>
        </li>
      ))}
    </ul>
  );
}
