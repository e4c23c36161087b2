import { haltReason, isAtRest, isFinal, isOutsider, TASK_LIMITS, type CallResult } from '@agent-cpr/calls';
import { MeshError } from '@agent-cpr/protocol';
import { pairOf, type Card } from '../mail/index-cards.ts';
import { bytesOf, idOf, viewOf, type Letter } from '../mail/rules.ts';
import { pageOf, type Handlers } from './handler.ts';
import { partyOf } from './mail-parties.ts';

type Conversation = CallResult<'list-conversations'>['conversations'][number];

const keyOf = ({ updatedAt, task }: Card): string => `${updatedAt} ${task}`;
const latestFirst = (a: string, b: string): number => (a < b ? 1 : a > b ? -1 : 0);

export const listHandlers: Handlers<'list-tasks' | 'list-conversations' | 'record-tasks' | 'peers'> = {
  async 'list-tasks'({ post }, { caller, party, context, state, since, limit, after }, asker) {
    const letters = await post.letters();
    const viewer = partyOf(asker, caller);
    const sinceAt = since === undefined ? '' : new Date(since).toISOString();
    const isWanted = (card: Card): boolean =>
      viewer.sees(card) &&
      (caller === undefined || card.turns > 0) &&
      (party === undefined || card.from === party || card.to === party) &&
      (context ?? card.context) === card.context &&
      (state ?? card.state) === card.state &&
      card.updatedAt >= sinceAt;
    const wanted = (await letters.cards()).all().filter(isWanted);
    const keys = wanted.map(keyOf).filter((key) => after === undefined || key < after);
    const chosen = keys.sort(latestFirst).slice(0, limit);
    const found = await Promise.all(chosen.map((key) => letters.get(key.split(' ')[1] ?? '').catch(() => undefined)));
    const page = pageOf(found.map((letter) => (letter ? viewOf(letter) : null)));
    return {
      tasks: page.filter((task) => task !== null),
      total: wanted.length,
      next: page.length < keys.length ? (chosen[page.length - 1] ?? null) : null,
    };
  },

  async 'list-conversations'({ post }, _, asker) {
    const viewer = partyOf(asker, undefined);
    const pairs = new Map<string, Conversation>();
    for (const card of (await (await post.letters()).cards()).all().filter((one) => viewer.sees(one))) {
      const parties = pairOf(card);
      const { tasks = 0, pending = 0, last_at = '' } = pairs.get(parties.join('\n')) ?? {};
      pairs.set(parties.join('\n'), {
        parties,
        tasks: tasks + 1,
        pending: pending + (isFinal(card.state) ? 0 : 1),
        last_at: card.updatedAt > last_at ? card.updatedAt : last_at,
      });
    }
    return { conversations: pageOf([...pairs.values()].sort((a, b) => latestFirst(a.last_at, b.last_at))) };
  },

  async 'record-tasks'({ post }, { tasks }, { sender, reach }) {
    const records = tasks.map(({ id, ...task }): Letter => {
      const own = pairOf(task).filter((name) => !isOutsider(name));
      if (own.length !== 1 || (own[0] !== sender && reach !== 'any'))
        throw new MeshError(
          'forbidden',
          `A record must be of an exchange between ${sender} and someone outside the mesh.`,
          { nextStep: 'Write the other party as http:NAME.' },
        );
      const [created, updated] = [task.created_at, task.updated_at].map(
        (time) => new Date(time).toJSON() as string | null,
      );
      if (!created || !updated || !isAtRest(task.state) || bytesOf(task) > TASK_LIMITS.taskBytes)
        throw new MeshError('bad_request', `The record ${id} has not ended, has no valid times, or is too large.`, {
          nextStep: 'Correct it, or leave it out.',
        });
      const state = isFinal(task.state) ? task.state : 'completed';
      const times = { created_at: created, updated_at: updated, expires_at: updated, queuedMs: 0 };
      return {
        ...task,
        ...times,
        state,
        task: idOf('record', task.from, task.to, id),
        kind: 'record',
        version: 1,
        hops: 0,
      };
    });
    const letters = await post.letters();
    let added = 0;
    for (const record of records)
      if ((await letters.add(record)) === record) added += 1;
      else await letters.update(record.task, () => record);
    return { added, known: records.length - added };
  },

  async peers({ post, mirror }) {
    await post.directory.learnMembers();
    const letters = await post.letters();
    const pendingOf = (name: string): number => letters.openFor(name).filter(({ state }) => !isFinal(state)).length;
    const halt = mirror.get('halt')?.halt;
    const halted = halt && { problem: `${haltReason(halt)} To go on: \`cpr resume\`.` };
    return { peers: pageOf(post.directory.peers(pendingOf).map((peer) => ({ ...peer, ...halted }))) };
  },
};
