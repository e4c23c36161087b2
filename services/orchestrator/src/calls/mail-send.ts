import { isAtRest, TASK_LIMITS, taskIdSchema, type CallResult } from '@agent-cpr/calls';
import { dayOf, MeshError } from '@agent-cpr/protocol';
import type { Core } from '../core.ts';
import { pairOf } from '../mail/index-cards.ts';
import { loopReason, requireRoom } from '../mail/limits.ts';
import {
  bytesOf,
  continued,
  ended,
  hasMessage,
  idOf,
  newLetter,
  viewOf,
  type Draft,
  type Letter,
  type Posting,
} from '../mail/rules.ts';
import type { Wait } from '../mail/waiters.ts';
import type { Handlers } from './handler.ts';
import { partyOf, requireSeen, type Party } from './mail-parties.ts';

export const sendHandlers: Handlers<'send-task' | 'get-task' | 'cancel-task'> = {
  async 'send-task'(core, { caller, wait_ms, will_confirm, ...draft }, asker) {
    const party = partyOf(asker, caller);
    if (caller !== undefined && draft.to !== asker.sender)
      throw new MeshError('forbidden', 'A bridge may pass on messages only to its own agent.', {
        nextStep: 'Leave out `caller`, to send in your own name.',
      });
    if (bytesOf(draft) > TASK_LIMITS.messageBytes)
      throw new MeshError('limit_reached', `A message may be ${TASK_LIMITS.messageBytes / 1024} KiB.`, {
        nextStep: 'Shorten it, or say where the rest can be read.',
      });
    const { task } = await core.post.turns.run(`${party.name} ${draft.to}`, async () => {
      if (caller === undefined) await core.post.directory.require(draft.to);
      return draft.task === undefined ? openTask(core, party, draft) : continueTask(core, party, draft.task, draft);
    });
    return awaited(core, party, task, { waitMs: wait_ms, willConfirm: will_confirm }, ({ state }) => isAtRest(state));
  },

  'get-task': (core, { task, caller, wait_ms, will_confirm, after_version = Infinity }, asker) =>
    awaited(core, partyOf(asker, caller), task, { waitMs: wait_ms, willConfirm: will_confirm }, ({ state, version }) =>
      after_version === Infinity ? isAtRest(state) : version > after_version,
    ),

  async 'cancel-task'({ post }, { task, caller }, asker) {
    const party = partyOf(asker, caller);
    const reason = `It was canceled by ${party.name}.`;
    const letter = await post.change(task, (one) =>
      ended(requireSeen(party, task, one), 'canceled', reason, Date.now()),
    );
    return viewOf(requireSeen(party, task, letter));
  },
};

async function awaited(
  { post }: Core,
  party: Party,
  id: string,
  wait: Wait,
  isDone: (letter: Letter) => boolean,
): Promise<CallResult<'get-task'>> {
  const letters = await post.letters();
  const letter = await post.waiters.wait(requireSeen(party, id, await letters.get(id)), party.name, wait, isDone);
  if (letter.lateAtMs === undefined || letter.from !== party.name) return viewOf(letter);
  if (wait.willConfirm) return { ...viewOf(letter), is_owed: true };
  await letters.update(id, (one) => (one.version === letter.version ? { ...one, lateAtMs: undefined } : one));
  return viewOf(letter);
}

/** What an agent sends while it has a peer's message in hand is taken to follow from that one. No model has to say so. */
async function postingOf({ post }: Core, from: string, draft: Draft, context: string | undefined): Promise<Posting> {
  const cause = (await post.letters()).openFor(from).find(({ state }) => state === 'working');
  const expiryMs = draft.expires_in_ms ?? post.settings.expire_after;
  return { from, context, hops: cause ? cause.hops + 1 : 0, nowMs: post.queueTimeMs(), expiryMs };
}

async function openTask(core: Core, party: Party, draft: Draft): Promise<Letter> {
  const { to, id, reply_to_task_id: replyTo } = draft;
  const letters = await core.post.letters();
  const parent =
    replyTo !== undefined && taskIdSchema.safeParse(replyTo).success ? await letters.get(replyTo) : undefined;
  const context = draft.context ?? (parent && party.sees(parent) ? parent.context : undefined);
  const posting = await postingOf(core, party.name, draft, context);
  try {
    requireRoom(letters.openFor(to), party.name, to);
    core.post.rates.admit(party.name, to, core.post.settings, performance.now());
  } catch (error) {
    // A resend is no new message.
    const known = await letters.get(idOf(party.name, to, id));
    if (known) return known;
    throw error;
  }
  const fresh = newLetter(draft, posting);
  const turns = context === undefined ? 0 : (await letters.cards()).turnsIn(fresh);
  const loop = loopReason(posting.hops, turns, core.post.settings);
  const wanted = loop ? ended(fresh, 'rejected', loop, posting.nowMs) : fresh;
  const stored = await letters.add(wanted);
  if (stored === wanted) core.post.announce(stored);
  if (stored === wanted && loop) tellOfLoop(core, stored);
  return stored;
}

async function continueTask(core: Core, party: Party, id: string, draft: Draft): Promise<Letter> {
  const letters = await core.post.letters();
  const known = await letters.get(id);
  const before = requireSeen(party, id, known?.from === party.name && known.to === draft.to ? known : undefined);
  if (hasMessage(before, draft.id)) return before;
  if ((draft.context ?? before.context) !== before.context)
    throw new MeshError('bad_request', `Task ${id} belongs to another context.`, {
      nextStep: 'Leave the context out.',
    });
  core.post.rates.admit(party.name, draft.to, core.post.settings, performance.now());
  const posting = await postingOf(core, party.name, draft, before.context);
  const loop = loopReason(posting.hops, (await letters.cards()).turnsIn(before), core.post.settings);
  const after = await core.post.change(id, (letter) => {
    const next = continued(letter, draft, posting);
    return loop ? ended(next, 'rejected', loop, posting.nowMs) : next;
  });
  if (loop) tellOfLoop(core, before);
  return after ?? before;
}

function tellOfLoop(core: Core, letter: Letter): void {
  const [one = '', other = ''] = pairOf(letter);
  core.raise({
    id: `loop-${idOf(one, other)}-${dayOf(Date.now())}`,
    title: `A loop of messages between ${one} and ${other} was ended`,
    text: `Task ${letter.task} reached a limit on hops or turns. No more alerts follow for this pair today.\nNext: cpr conversations`,
    severity: 'warning',
  });
}
