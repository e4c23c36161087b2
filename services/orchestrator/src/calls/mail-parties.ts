import { isOutsider, outsider } from '@agent-cpr/calls';
import { MeshError } from '@agent-cpr/protocol';
import type { Letter } from '../mail/rules.ts';
import type { Caller } from './handler.ts';

/** Who is asking, and which tasks exist for them. */
export interface Party {
  name: string;
  sees(task: Pick<Letter, 'from' | 'to'>): boolean;
}

export function partyOf({ sender, reach }: Caller, caller: string | undefined): Party {
  if (caller === undefined)
    return { name: sender, sees: ({ from, to }) => reach === 'any' || from === sender || to === sender };
  const name = outsider(caller);
  return { name, sees: ({ from, to }) => from === name && to === sender };
}

/** Someone else's task looks like a missing one. */
export function requireSeen(party: Party, id: string, letter: Letter | undefined): Letter {
  // A record is of an exchange that took place elsewhere, and may name an outsider who is not this caller.
  if (letter && party.sees(letter) && !(letter.kind === 'record' && isOutsider(party.name))) return letter;
  throw new MeshError('not_found', `There is no task ${id}.`, { nextStep: '`cpr conversations` lists what is kept.' });
}
