import { isAtRest, isFinal } from '@agent-cpr/calls';
import { callerSettings, OPERATOR, type Config } from '@agent-cpr/config';
import { MeshError } from '@agent-cpr/protocol';
import type { Call } from './call-store.ts';
import { fetchCard, summarize } from './card.ts';
import { openDesk, type Desk } from './desk.ts';
import { findEntry, type Entry } from './directory.ts';
import { askAbout, follow, refresh, settle } from './follow.ts';
import { dialMesh } from './mesh-link.ts';
import { withReply } from './progress.ts';
import { callPeer } from './send.ts';
import { isUrl, type RemoteCard, type RemotePeer, type RemotePeers, type RemoteTask } from './types.ts';

export interface RemoteOptions {
  /** The sender, when the settings name none. */
  fallbackSender?: string;
  /** For a process that stays: a request that a peer holds open is kept open after the wait is over. */
  lingers?: boolean;
}

/** It opens its own short connections to the mesh, as `callerSettings(config)`, and needs no closing. */
export function remotePeers(config: Config, { fallbackSender, lingers = false }: RemoteOptions = {}): RemotePeers {
  const sender = callerSettings(config).sender ?? fallbackSender ?? OPERATOR;
  const open = (): Promise<Desk> => openDesk(config, sender, dialMesh(config, sender));
  const show = async (act: (desk: Desk) => Promise<Call>): Promise<RemoteTask> => {
    const desk = await open();
    const { task, peer, url, context, state, answer, reason, flags } = await settle(desk, await act(desk), {
      isSeen: true,
    });
    return { task, peer, url, context, state, answer, reason, flags };
  };
  return {
    async list() {
      const { directory, store } = await open();
      const calls = await store.list('calls');
      return { peers: directory.entries.map((entry) => listed(entry, calls)), problems: directory.problems };
    },
    has: async (peer) => isUrl(peer) || findEntry((await open()).directory.entries, peer) !== undefined,
    discover: async (peer, options) => discover(await open(), peer, options?.signal),
    call: (peer, text, options = {}) => show((desk) => callPeer(desk, { peer, text, lingers }, options)),
    task: (id, options = {}) => show(async (desk) => follow(desk, await refresh(desk, id, options.signal), options)),
    cancel: (id) => show((desk) => cancel(desk, id)),
  };
}

function listed({ name, url, token, description = '' }: Entry, all: Call[]): RemotePeer {
  const calls = all.filter((call) => call.peer === name);
  const contacts = calls.flatMap(({ contact_at }) => contact_at ?? []).sort();
  const pending = calls.filter(({ state }) => !isAtRest(state)).length;
  return { name, url, description, has_auth: token !== undefined, last_contact: contacts.at(-1) ?? null, pending };
}

async function discover(desk: Desk, peer: string, signal: AbortSignal | undefined): Promise<RemoteCard> {
  const target = desk.target(peer);
  const card = await fetchCard(target, { signal });
  if (card instanceof MeshError) throw card;
  const flags = new Set<string>();
  const summary = summarize(card, target, (raw) => {
    const admitted = desk.admit(raw);
    for (const flag of admitted.flags) flags.add(flag);
    return admitted.text;
  });
  return { ...summary, flags: [...flags] };
}

/** The plugin claims to have canceled any task, so it is first asked whether this one has ended. */
async function cancel(desk: Desk, id: string): Promise<Call> {
  const call = await refresh(desk, id);
  if (isFinal(call.state)) return call;
  const reply = await askAbout(desk, call, 'cancel');
  return desk.store.save(withReply(call, reply, desk.admit, new Date().toISOString()));
}
