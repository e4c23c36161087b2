import type { MeshPeer } from '@agent-cpr/client';
import type { VNode } from 'preact';
import type { Route, Views } from '#api';
import { ConversationList } from '../lists/conversations.tsx';
import { Listing } from '../parts/listing.tsx';
import { Note } from '../parts/prose.tsx';
import { Section } from '../parts/section.tsx';
import { State } from '../parts/state.tsx';
import { Table, type Column } from '../parts/table.tsx';
import { Ago } from '../parts/time.tsx';

const COLUMNS: Column<MeshPeer>[] = [
  { title: 'Peer', kind: 'lead', cell: ({ name }) => <b>{name}</b> },
  { title: 'State', kind: 'plain', cell: ({ state }) => <State of={state} /> },
  { title: 'About', kind: 'wide', cell: (peer) => <Note text={peer.problem ?? peer.warning ?? peer.description} /> },
  { title: 'Waiting', cell: ({ pending }) => pending },
  { title: 'Seen', cell: (peer) => <Ago at={peer.seen_at} /> },
];

export function PeersView({ peers, conversations, route }: Views['peers'] & { route: Route }): VNode {
  return (
    <>
      <Section title="Peers" part="peers">
        <Table
          rows={peers}
          columns={COLUMNS}
          keyOf={({ name }) => name}
          empty="No agent has a bridge yet. See `cpr peers --help`."
        />
      </Section>
      <Listing title="Conversations" part="peers" route={route} paged={conversations}>
        <ConversationList rows={conversations.rows} />
      </Listing>
    </>
  );
}
