import { createRedactor } from '@agent-cpr/redact';
import { privateFaults } from '../../packages/gates/src/checks/private.ts';
import { secretFaults } from '../../packages/gates/src/checks/secrets.ts';
import { inert } from '../../packages/gates/src/inert.ts';
import { defuse } from '../../packages/peers/src/guards/defuse.ts';
import { privateText, quotationFinder } from '../../packages/peers/src/guards/quotations.ts';
import { screen } from '../../packages/peers/src/guards/screen.ts';
import { messageRedactor } from '../../packages/peers/src/guards/secrets.ts';

const SECRETS = ['aB3'.repeat(12), 'hunter2x9'];
const DIARY = privateText(`${'0'.repeat(500)}\nWe met at the lighthouse on Tuesday.`, { stretch: 32, line: 20 });

/** Everything that reads text which a stranger may have chosen. */
export const READERS: Record<string, (text: string) => unknown> = {
  redaction: createRedactor(SECRETS).text,
  screening: (text) => [screen(text), defuse(text)],
  'the outbound guard': (text) => [messageRedactor(SECRETS).text(text), quotationFinder([text])(DIARY)],
  "a gate's checks": (text) => [secretFaults(text, SECRETS), privateFaults(text, ['*.lab']), inert(text)],
};

/** How a pattern starts, and a piece that keeps it going without ever letting it match. */
const PUMPS: [start: string, piece: string][] = [
  ...['a', '0', ' ', '-', '\\', '<', '\n', '1.', 'aB3', '%41', '&#1', '\u0301', '\ufe0f', '\u202e', 'ﷺ'].map(bare),
  ...['eyJaaaaaaaa-', 'sk-', 'token=', 'token="', 'key:', 'Bearer ', ' -u a:', 'a://', 'fd00:', '\x1b]'].map(bare),
  ...['ignore all ', 'override all ', 'you are now ', '<system ', '<|a', '\nsystem:'].map(bare),
  ...['-----BEGIN PRIVATE KEY-----', '-----END PRIVATE KEY-----', 'aaaaaaaaaaaaaaaa\n'].map(bare),
  ['token=', 'a'],
  ['token=', ')'],
  ['password: ', 'a.'],
  ['https://', ':'],
  ['https://a/', 'A'],
  ['https://a/', '/api/webhooks'],
  ['https://a/?', 'a=b&'],
  ['\x1b[', '0'],
];

function bare(piece: string): [string, string] {
  return ['', piece];
}

/** One text of about that length for each pump. */
export function hostileTexts(chars: number): string[] {
  return PUMPS.map(([start, piece]) => `${start}${piece.repeat(chars / piece.length)}!`);
}
