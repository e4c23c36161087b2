import type { Action } from '#api';

type Unfilled<Each> = Each extends Action ? Omit<Each, 'confirm' | Field['name']> : never;

/** An action before its dialog has been filled in and confirmed. */
export type Ask = Unfilled<Action>;

export interface Field {
  name: 'for' | 'why' | 'reason';
  label: string;
  initial?: string;
  isOptional?: boolean;
}

interface Wording {
  verb: string;
  effect: string;
  fields?: Field[];
  isDrastic?: boolean;
}

const howLong = (initial: string): Field => ({ name: 'for', label: 'For how long, such as 30m, 2h or 7d', initial });

export const WORDING: Record<Ask['action'], Wording> = {
  restart: {
    verb: 'Restart',
    effect: 'Its gateway stops and starts anew. Work in hand is cut short.',
    isDrastic: true,
  },
  hold: { verb: 'Hold', effect: 'Healing leaves its gateway alone for this long.', fields: [howLong('30m')] },
  release: { verb: 'Release', effect: 'The hold ends, and healing may act again.' },
  run: { verb: 'Run', effect: 'One run starts now, outside its schedule.' },
  pause: { verb: 'Pause', effect: 'Its schedule starts no run until you resume it.' },
  resume: { verb: 'Resume', effect: 'It runs on its schedule again.' },
  ack: {
    verb: 'Acknowledge',
    effect: 'The finding stays listed, and is set aside in its report for this long.',
    fields: [howLong('7d'), { name: 'why', label: 'Why' }],
  },
  halt: {
    verb: 'Halt',
    effect: 'This is `cpr halt`: runs and peer turns in progress are ended, and none starts until you resume the mesh.',
    fields: [{ name: 'reason', label: 'Reason (optional)', isOptional: true }],
    isDrastic: true,
  },
  unhalt: { verb: 'Resume', effect: 'The halt is lifted, as by `cpr resume`.' },
};

export function targetOf(ask: Ask): string {
  if ('agent' in ask) return ask.agent;
  if ('job' in ask) return ask.job;
  return 'id' in ask ? ask.id : 'the mesh';
}
