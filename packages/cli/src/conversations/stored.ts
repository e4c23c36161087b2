import { outsider, type Task } from '@agent-cpr/calls';
import { connectWith, type Peers } from '@agent-cpr/client';
import { MeshError } from '@agent-cpr/protocol';
import type { Command } from 'commander';
import { configOf, globalsOf } from '../globals.ts';

const PAGE_TASKS = 200;

export async function peersOf(command: Command): Promise<Peers> {
  return (await connectWith(await configOf(command), { lazy: true })).peers;
}

export interface Selection {
  /** It stands for the mesh agent and the outside peer of that name. */
  peer?: string;
  limit?: number;
  accepts?: (task: Task) => boolean;
}

/** The latest tasks that fit, the oldest first. */
export async function storedTasks(command: Command, { peer, limit = Infinity, accepts }: Selection): Promise<Task[]> {
  const peers = await peersOf(command);
  const options = { timeoutMs: globalsOf(command).timeout };
  const found = new Map<string, Task>();
  for (const party of peer === undefined ? [undefined] : partiesNamed(peer, await peers.conversations(options))) {
    const enough = found.size + limit;
    let after: string | undefined;
    do {
      const page = await peers.tasks(
        { party, after, limit: accepts ? PAGE_TASKS : Math.min(limit, PAGE_TASKS) },
        options,
      );
      for (const task of page.tasks) if (accepts?.(task) ?? true) found.set(task.task, task);
      after = page.next ?? undefined;
    } while (after !== undefined && found.size < enough);
  }
  return [...found.values()]
    .reverse()
    .sort((one, other) => one.created_at.localeCompare(other.created_at))
    .slice(-limit);
}

function partiesNamed(peer: string, conversations: readonly { parties: string[] }[]): string[] {
  const names = [peer, outsider(peer)].map((name) => name.toLowerCase());
  const known = new Set(conversations.flatMap(({ parties }) => parties));
  const parties = [...known].filter((party) => names.includes(party.toLowerCase()));
  if (parties.length > 0) return parties;
  throw new MeshError('not_found', `There is no conversation with ${JSON.stringify(peer)}.`, {
    nextStep: 'cpr conversations',
  });
}
