/** A zero-width space. It shows as nothing, and no forge or scanner reads a command across it. */
const BREAK = '\u200b';

const MUTES =
  /(?:gitleaks|trufflehog|ggshield)(?=:\s?(?:allow|ignore))|(?:secretlint|markdownlint)(?=-(?:disable|configure|capture|restore))|(?:allow|white)list(?=[ -](?:nextline[ -])?secret)/gi;

// These hold inside code spans too: where a span ends depends on the forge's parser, which is not ours.
const LIVE = new RegExp(
  [
    /@(?=[^\s\u200b])(?!sha256:[\da-f])/,
    /(?<!&)#(?=\d)|#(?=\d)(?!\d{1,7};)/,
    /!(?=[\d[])/,
    /\bGH-(?=\d)/,
    /\/(?:issues|pulls?)\/(?=\+?\d)/,
    /<(?=[a-z/!?])(?!\/?(?:details|summary|br)>)/,
  ]
    .map(({ source }) => source)
    .join('|'),
  'gi',
);

/** Breaks the words with which a line asks a scanner to pass over it. */
export function unmuted(text: string): string {
  return text.replace(MUTES, `$&${BREAK}`);
}

/** Text that reads the same, but mentions nobody, refers to no issue, and has no image or HTML. */
export function inert(text: string): string {
  return unmuted(text).replace(LIVE, `$&${BREAK}`);
}

/** For titles and commit messages. A forge would also skip its CI at `[skip ci]`, and with it any scan there. */
export function inertLine(text: string): string {
  return inert(text.replace(/[\s\p{Cc}]+/gu, ' ').trim()).replace(/\[(?=(?:skip|no|ci|actions) )/gi, `$&${BREAK}`);
}
