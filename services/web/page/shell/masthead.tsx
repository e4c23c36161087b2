import type { VNode } from 'preact';
import type { Frame, Route } from '#api';
import { ActionButton } from '../actions/actions.tsx';
import { VIEW_TITLES } from '../live/address.ts';
import { Link } from '../parts/link.tsx';

type Name = Route['view'];
const TABS: Name[] = ['overview', 'fleet', 'incidents', 'jobs', 'teams', 'peers', 'findings', 'spend'];
const TAB_OF: Partial<Record<Name, Name>> = {
  attention: 'overview',
  agent: 'fleet',
  job: 'jobs',
  team: 'teams',
  conversation: 'peers',
};

export function Masthead({ view, frame, isCut }: { view: Name; frame: Frame | null; isCut: boolean }): VNode {
  return (
    <header class="masthead">
      <Link to={{ view: 'overview' }} class="brand">
        <img src="icon.svg" alt="" width={22} height={22} />
        agent-cpr
      </Link>
      <nav aria-label="Views">
        {TABS.map((tab) => (
          <Link key={tab} to={{ view: tab }} aria-current={tab === (TAB_OF[view] ?? view) ? 'page' : undefined}>
            {VIEW_TITLES[tab]}
          </Link>
        ))}
      </nav>
      {frame && (
        <div class="session">
          {isCut ? 'Not live' : 'Live'} · {frame.acts_as ? `as ${frame.acts_as}` : 'read-only'}
          {!frame.halt && <ActionButton ask={{ action: 'halt' }} />}
        </div>
      )}
    </header>
  );
}
