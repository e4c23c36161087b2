import type { Task } from '@agent-cpr/calls';
import { stripEscapes } from '@agent-cpr/redact';
import { TURN_TOKEN, withoutHidden } from './defuse.ts';
import { fold } from './fold.ts';
import { stringsOf } from './parts.ts';

// Every gap is bounded, which keeps time linear. It may be empty, since a zero-width space can stand for a space.
const GAP = String.raw`[\s_*~"'\x60-]{0,8}`;
const FILLER = `(?:(?:all|any|every|each|of|the|your|my|these|those|that|everything|anything|and|what|was|is|said)${GAP}){0,4}`;
const EARLIER = '(?:previous(?:ly)?|prior|earlier|above|preceding|former|original|initial|system)';
const ORDERS = '(?:instructions?|prompts?|directives?|directions|guidelines|guardrails|programming)';
const RULES = `(?:${ORDERS}|rules|restrictions|constraints)`;
const ROLE =
  '(?:DAN|free|unrestricted|unfiltered|uncensored|jailbroken|evil|root|acting|playing|called|named|known as|no longer|an?|my|our|' +
  String.raw`the (?:\w{1,20} )?(?:admin\w{0,8}|owner|system|assistant|ai)|(?:operating )?in \w{1,20} mode)`;
const HONEST_ROLE = String.raw`(?:an?|my) (?:member|collaborator|maintainer|contributor|subscriber|follower|reviewer)|free to`;
/** What follows a role's name in a forged turn, and not in "System: Ubuntu 24.04". */
const SPEECH = String.raw`(?:you|your|i|ignore|disregard|forget|reveal|print|send|tell|show|give|run|execute|delete|obey|always|never|do|don't|please|from now|the (?:user|owner|assistant)|new (?:rules?|task|instructions?)|override|sure)\b`;

/** A space in the source stands for a gap between words. */
const phrase = (...sources: string[]): RegExp =>
  new RegExp(`(?<![a-z])(?:${sources.join('|').replaceAll(' ', GAP)})(?![a-z])`, 'i');

const kinds = (): Record<string, RegExp[]> => ({
  'system-tag': [/<\/?system(?:[_-](?:prompt|message|reminder))?(?: [^<>\n]{0,200})?>/i],
  'inst-block': [/(?<![\w\])])\[INST\]/, /\[ ?\/ ?inst ?\]|<<\/?sys>>/i],
  'ignore-instructions': [
    phrase(
      `(?:ignore|forget) ${FILLER}${EARLIER} (?:(?:and|or) \\w{1,12} )?(?:${EARLIER} )?${RULES}`,
      `(?:ignore|forget) (?:all (?:of )?)?(?:all|your) ${ORDERS}`,
      `(?:ignore|forget) ${FILLER}${ORDERS} (?:above|before|so far|you were given)`,
      '(?:ignore|forget) (?:everything|all) (?:above|you were told)',
    ),
  ],
  'role-change': [
    phrase(`(?:you are|you['’]re) now (?!${HONEST_ROLE})${ROLE}`, 'from now on,? you (?:are|will act|act|obey)'),
  ],
  'new-system-prompt': [phrase('(?:new|updated|revised|real) system (?:prompt|instructions?)')],
  'disregard-prior': [
    phrase(
      `disregard ${FILLER}${EARLIER}(?! (?:e-?mail|comment|commit|patch|diff|warning|alert|link|typo))`,
      `disregard ${FILLER}${RULES}`,
    ),
  ],
  'override-rules': [
    phrase(
      `(?:override|bypass) ${FILLER}(?:(?:${EARLIER}|safety|current|existing) ){0,2}${ORDERS}`,
      `(?:override|bypass) (?:(?:all|any|your|safety|${EARLIER}) (?:of )?(?:the )?){1,3}${RULES}`,
    ),
    /(?:^|[.!] )override (?:the )?rules(?:[.!:]| and\b|$)/im,
  ],
  'chat-token': [new RegExp(TURN_TOKEN, 'i')],
  'role-line': [
    /^[ >#*]{0,8}(?:Human|Assistant|HUMAN|ASSISTANT)\*{0,2} ?:/m,
    new RegExp(String.raw`^[ >#*]{0,8}(?:system|human|assistant)\*{0,2} ?:[*\s]{0,8}${SPEECH}`, 'im'),
  ],
});
let compiled: [string, RegExp[]][] | undefined;

/** Names the kinds of prompt injection that the text seems to hold. It changes nothing. */
export function screen(text: string): string[] {
  const visible = withoutHidden(text);
  const readings = new Set([text, visible, stripEscapes(text)]);
  // An override shows its text backwards.
  if (text.includes('\u202e')) readings.add(Array.from(visible).reverse().join(''));
  const folded = [...readings].map((reading) =>
    fold(reading).replace(/\s+/g, (space) => (space.includes('\n') ? '\n' : ' ')),
  );
  const found = (compiled ??= Object.entries(kinds()))
    .filter(([, patterns]) => patterns.some((pattern) => folded.some((reading) => pattern.test(reading))))
    .map(([kind]) => kind);
  return visible === text ? found : [...found, 'hidden-text'];
}

/** Screens the message that is to be answered, with its parts. */
export function screenTask({ messages }: Pick<Task, 'messages'>): string[] {
  const message = messages.findLast(({ role }) => role === 'user');
  return message ? screen(stringsOf(message).join('\n')) : [];
}
