import type { MeshPeer, Task, TaskState } from '@agent-cpr/calls';
import type { Peers } from '@agent-cpr/client';
import {
  createOutboundGuard,
  defuse,
  isRemoteTask,
  isUrl,
  remotePeers,
  screen,
  type RemoteCallOptions,
  type RemotePeers,
  type RemoteTask,
  type WaitOptions,
} from '@agent-cpr/peers';
import { MeshError, messageOf } from '@agent-cpr/protocol';
import type { ToolContext } from './tool.ts';

/** How long the mesh may be away: when it is only looked at, and when a message depends on it. */
const LOOK = { timeoutMs: 3000 };
const NEED = { timeoutMs: 10_000 };

export interface PeerAnswer {
  task_id: string;
  state: TaskState;
  response: string | null;
  reason: string | null;
  source: string;
  flags: string[];
}

/** Peers on the mesh and remote ones, alike, in the words of the a2a tools. */
export class PeerAccess {
  readonly #config: ToolContext['config'];
  readonly #mesh: Peers;
  readonly #remote: RemotePeers;

  constructor({ client, config }: ToolContext) {
    this.#config = config;
    this.#mesh = client.peers;
    this.#remote = remotePeers(config, { fallbackSender: config.name, lingers: true });
  }

  async list(): Promise<{ agents: object[]; problems: string[] }> {
    const { peers, problems } = await this.#remote.list();
    const members = await this.#mesh.list(LOOK).catch((error: unknown) => {
      problems.push(`Peers on the mesh are not listed. ${messageOf(error)}`);
      return [];
    });
    const others = members
      .filter(({ name }) => name !== this.#config.name)
      .map(({ name, url, description = '', state, seen_at, pending }) => ({
        ...{ name, kind: 'mesh', url: url ?? null, description: defuse(description), has_auth: true },
        ...{ state, last_contact: seen_at, pending },
      }));
    return { agents: [...others, ...peers.map((peer) => ({ ...peer, kind: 'remote' }))], problems };
  }

  async discover(peer: string): Promise<object> {
    const member = await this.#member(peer);
    if (!member) return this.#remote.discover(peer);
    const { name, description = '', url = null, skills = [], state } = member;
    return {
      ...{ agent_name: name, description: defuse(description), url, version: '', state },
      skills: skills.map((skill) => ({ name: defuse(skill.name), description: defuse(skill.description) })),
      ...{ capabilities: {}, dialect: 'mesh' },
      flags: screen([description, ...skills.flatMap((skill) => [skill.name, skill.description])].join('\n')),
    };
  }

  async call(peer: string, message: string, options: RemoteCallOptions): Promise<PeerAnswer> {
    const member = await this.#member(peer);
    const { task: named, intent, expected_action, reply_to_task_id, waitMs, signal } = options;
    if (!member) {
      // The plugin's callers make up ids of their own. Such an id names a thread.
      const thread = named === undefined || isRemoteTask(named) ? {} : { task: undefined, context: named };
      return fromRemote(await this.#remote.call(peer, message, { ...options, ...thread }));
    }
    const { text, flags, withheld } = await createOutboundGuard(this.#config).check({ text: message });
    if (withheld) throw new MeshError('forbidden', `The message was held back. ${withheld} Nothing was sent.`);
    const labels = { intent, expectedAction: expected_action, replyTo: reply_to_task_id };
    const thread = named === undefined ? {} : await this.#threadOf(named);
    return fromMesh(await this.#mesh.ask(member.name, text, { ...NEED, ...labels, ...thread, waitMs, signal }), flags);
  }

  async task(id: string, options: WaitOptions): Promise<PeerAnswer> {
    if (isRemoteTask(id)) return fromRemote(await this.#remote.task(id, options));
    return fromMesh(await this.#mesh.task(id, { ...NEED, ...options }));
  }

  /** Undefined for a remote peer. A name that is both goes over the mesh, once its bridge has been seen there. */
  async #member(peer: string): Promise<MeshPeer | undefined> {
    if (isUrl(peer)) return undefined;
    const isRemote = await this.#remote.has(peer);
    const members = await (isRemote ? this.#mesh.list(LOOK).catch(() => []) : this.#mesh.list(NEED));
    const member =
      members.find(({ name }) => name === peer) ??
      members.find(({ name }) => name.toLowerCase() === peer.toLowerCase());
    if (isRemote) return member?.state === 'unseen' ? undefined : member;
    if (member) return member;
    throw new MeshError('not_found', `No peer is named ${peer}. Nothing was sent.`, {
      nextStep: 'a2a_list names them.',
    });
  }

  async #threadOf(id: string): Promise<{ task?: string; context?: string }> {
    const earlier = await this.#mesh.task(id, NEED).catch((error: unknown) => {
      if (error instanceof MeshError && ['not_found', 'bad_request', 'usage'].includes(error.code)) return undefined;
      throw error;
    });
    return earlier?.state === 'input-required' ? { task: id } : { context: earlier?.context ?? id };
  }
}

function fromRemote({ task, state, answer, reason, url, flags }: RemoteTask): PeerAnswer {
  return { task_id: task, state, response: answer, reason, source: url, flags };
}

function fromMesh({ task, state, answer, reason, to, flags = [] }: Task, noticed: string[] = []): PeerAnswer {
  // While a task goes on, its answer is still the earlier question.
  const said = state === 'completed' || state === 'input-required' ? answer : null;
  const all = new Set([...noticed, ...flags, ...screen([said, reason].join('\n'))]);
  const words = { response: said && defuse(said), reason: reason && defuse(reason) };
  return { task_id: task, state, ...words, source: to, flags: [...all] };
}
