import { fold } from './fold.ts';

/** The flags of England, Scotland and Wales are the one honest use of tag characters. */
const REGION_FLAG =
  /\u{1f3f4}\u{e0067}\u{e0062}(?:\u{e0065}\u{e006e}\u{e0067}|\u{e0073}\u{e0063}\u{e0074}|\u{e0077}\u{e006c}\u{e0073})\u{e007f}/u;
/** Tags and runs of variation selectors can spell out a text, and an override of direction can scramble one. */
const HIDDEN = /[\u{e0000}-\u{e007f}\u202d\u202e]/u;
const SELECTOR_RUN = /\p{Variation_Selector}{2,}/gu;
const FLAG_OR_HIDDEN = new RegExp(`(${REGION_FLAG.source})|${HIDDEN.source}`, 'gu');
const BRACKETED = /[<＜﹤[［][^<＜﹤[［>＞﹥\]］]*[>＞﹥\]］]/g;

/** What marks the start or end of a turn in some model's chat template. */
export const TURN_TOKEN = /<\|[\w▁.:-]{2,64}\|>|<\/?(?:(?:start|end)_of_turn|SYS)>|<\|turn>|<turn\|>/;
const OTHER_TOKEN =
  /<\/?(?:s|bos|eos|think|tool_call|tool_response)>|\[\/?(?:INST|SYSTEM_PROMPT|AVAILABLE_TOOLS|TOOL_CALLS|TOOL_RESULTS)\]/;

export function withoutHidden(text: string): string {
  return text.replace(FLAG_OR_HIDDEN, (_, flag: string | undefined) => flag ?? '').replace(SELECTOR_RUN, '');
}

/** Text that a model may be given: hidden text is gone, and chat-template tokens have harmless brackets. */
export function defuse(text: string): string {
  return withoutHidden(text.replace(/(?![\n\r\t])\p{Cc}/gu, '')).replace(BRACKETED, (found) => {
    const plain = fold(found);
    return TURN_TOKEN.test(plain) || OTHER_TOKEN.test(plain) ? `‹${found.slice(1, -1)}›` : found;
  });
}
