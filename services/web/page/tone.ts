export type Tone = 'good' | 'busy' | 'warn' | 'bad' | 'idle';

/** Each tone has a shape too, for readers who cannot tell the colours apart. */
export const MARKS: Record<Tone, string> = { good: '✓', busy: '▸', warn: '!', bad: '✕', idle: '–' };

const STATES: Record<Exclude<Tone, 'idle'>, string> = {
  good: 'ok up connected delivered completed passed pushed recovered',
  busy: 'running pending working submitted preparing checking',
  warn: 'warning degraded missed backing_off input-required no_heartbeat connecting retrying',
  bad: 'critical down dead unresponsive silent absent failed timeout lost rejected fatal disconnected open',
};

/** A state that a later version adds is shown as neither good nor bad. */
export function toneOf(state: string): Tone {
  const tones = Object.keys(STATES) as (keyof typeof STATES)[];
  return tones.find((tone) => STATES[tone].split(' ').includes(state)) ?? 'idle';
}
