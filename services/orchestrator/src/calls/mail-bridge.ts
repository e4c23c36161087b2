import { compareClaims, haltReason } from '@agent-cpr/calls';
import type { Core } from '../core.ts';
import type { Letters } from '../mail/letters.ts';
import { abandoned, claimed, expired, finished, viewOf, type Letter } from '../mail/rules.ts';
import type { Handlers } from './handler.ts';

const waitingFor = (letters: Letters, name: string): Letter[] =>
  letters.openFor(name).filter(({ state }) => state === 'submitted');

export const bridgeHandlers: Handlers<'claim-task' | 'finish-task' | 'bridge-beat'> = {
  async 'claim-task'(core, { token }, { sender }) {
    const letter = await core.post.turns.run(sender, () => claim(core, sender, token));
    if (letter) core.post.vouch(letter);
    return { task: letter ? viewOf(letter) : null };
  },

  async 'finish-task'({ post }, result, { sender }) {
    let stored = false;
    const finish = (letter: Letter): Letter => {
      const next = letter.to === sender ? finished(letter, result, Date.now(), post.settings.expire_after) : letter;
      stored = next !== letter;
      return next;
    };
    await post.change(result.task, finish, 'bridge');
    return { stored, waiting: waitingFor(await post.letters(), sender).length };
  },

  async 'bridge-beat'({ post, mirror }, beat, { sender }) {
    await post.directory.hear(sender, beat);
    const letters = await post.letters();
    const inHand = letters.openFor(sender).find(({ token }) => token === beat.token);
    if (inHand) post.vouch(inHand);
    const halt = mirror.get('halt')?.halt;
    const reason = inHand?.state === 'canceled' ? inHand.reason : halt && haltReason(halt);
    // One that a late copy of a claim has taken is put back by the bridge's next claim.
    const astray = letters.openFor(sender).filter(({ token }) => token !== undefined && token !== beat.token);
    const waiting = waitingFor(letters, sender).length + astray.length;
    return { stop: (inHand && reason) ?? null, is_halted: Boolean(halt), waiting };
  },
};

async function claim({ post, mirror }: Core, receiver: string, token: string): Promise<Letter | undefined> {
  const letters = await post.letters();
  for (const letter of letters.openFor(receiver)) {
    const { task, token: held } = letter;
    if (held === token) return letter.state === 'working' ? letter : undefined;
    if (held === undefined) continue;
    const standing = compareClaims(token, held);
    if (standing === 'earlier') return undefined;
    const cause = `The bridge of ${receiver} was restarted during the turn.`;
    // A bridge hands in each result before its next claim. So its own earlier one was a late copy, which started nothing.
    const unstarted = { task, token: held, state: 'not_started' } as const;
    await post.change(task, (one) =>
      standing === 'later'
        ? finished(one, unstarted, Date.now(), post.settings.expire_after)
        : abandoned(one, held, cause, Date.now()),
    );
  }
  mirror.requireReadable('halt');
  if (mirror.get('halt')?.halt) return undefined;
  for (const { task } of waitingFor(letters, receiver).sort((a, b) => a.queuedMs - b.queuedMs)) {
    const letter = await post.change(task, (one) => claimed(expired(one, Date.now()), token, Date.now()));
    if (letter?.token === token) return letter;
  }
  return undefined;
}
