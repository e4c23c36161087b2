import type { MeshEvent } from '@agent-cpr/protocol';

// An event has no field for what its incident is about, and daemons of every version are heard. So this file, and no
// other, reads it from the titles that services/cpr/src/watch gives its alerts.

const TAKEOVER = /^Took over reporting from another watcher: /;
const ABOUT_LEADER = /^(No|An|The) orchestrator /;

export interface Topic {
  /** On whose page it is shown. */
  agent: string;
  /** The same for all events of one incident, whichever daemon recorded them. */
  key: string;
  /** Whether a watcher tells of a peer's gateway, which that peer's daemon may have recorded too. */
  isRelayed?: boolean;
}

/** A daemon also reports on its peers, the leader and the server. Those are incidents apart from its own gateway's. */
export function topicOf({ kind, source, message }: MeshEvent, agents: ReadonlySet<string>): Topic {
  const title = message.replace(TAKEOVER, '');
  if (kind !== 'incident' || title.startsWith(`${source}'s gateway`)) return { agent: source, key: source };
  if (ABOUT_LEADER.test(title)) return { agent: source, key: 'the leader' };
  const named = /^[\w-]+/.exec(title)?.[0] ?? source;
  if (named === source) return { agent: source, key: `the server of ${source}` };
  const agent = agents.has(named) ? named : source;
  return { agent, key: `the peer ${named}`, isRelayed: title.startsWith(`${agent}'s gateway`) };
}
