import { stripEscapes } from './escapes.ts';
import { isOrdinaryWord, looksLikeToken } from './judge.ts';
import type { Span } from './spans.ts';

const SECRET_CHARS_MIN = 3;
/** A shorter secret counts only as a word of its own, or it would punch holes in ids and paths. */
const ANYWHERE_CHARS_MIN = 8;
/** Programs cut long values short. This much of a token's start or end is still removed. */
const FRAGMENT_CHARS = 12;

/** Returns a search for these secrets, in each spelling that a program may print. */
export function knownSecretFinder(secrets: Iterable<string>): (text: string) => Span[] {
  const plain = [...new Set([...secrets].flatMap(piecesOf))].filter(
    (secret) => secret.length >= SECRET_CHARS_MIN && !isOrdinaryWord(secret),
  );
  const spellings = [...new Set(plain.flatMap(spellingsOf))].sort((a, b) => a.length - b.length);
  const tokens = plain.filter(
    (secret) => secret.length >= 20 && !/[/.]/.test(edgesOf(secret)) && looksLikeToken(secret),
  );
  return (text) => {
    const spans: Span[] = [];
    for (const spelling of spellings) {
      if (spelling.length > text.length) break;
      findWhole(text, spelling, spans);
    }
    if (text.length >= FRAGMENT_CHARS) for (const token of tokens) findFragments(text, token, spans);
    return spans;
  };
}

const edgesOf = (secret: string): string => secret.slice(0, FRAGMENT_CHARS) + secret.slice(-FRAGMENT_CHARS);

function piecesOf(secret: string): string[] {
  const lines = stripEscapes(secret).split('\n');
  const longLines = lines.map((line) => line.trim()).filter((line) => line.length >= FRAGMENT_CHARS);
  return [secret.trim(), lines.join('\n').trim(), ...longLines];
}

function spellingsOf(secret: string): string[] {
  const bytes = Buffer.from(secret);
  const json = JSON.stringify(secret).slice(1, -1);
  const asciiJson = json.replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
  // By way of the bytes, because a lone surrogate makes encodeURIComponent throw.
  const url = encodeURIComponent(bytes.toString());
  const strictUrl = url.replace(/[!'()*]/g, (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`);
  return [
    secret,
    json,
    asciiJson,
    json.replaceAll('/', '\\/'),
    JSON.stringify(json).slice(1, -1),
    url,
    url.replace(/%../g, (code) => code.toLowerCase()),
    new URLSearchParams({ '': secret }).toString().slice(1),
    strictUrl,
    strictUrl.replaceAll('%20', '+'),
    strictUrl.replaceAll('%2F', '/'),
    ...base64Spellings(bytes),
  ];
}

/** Inside longer base64 text a secret reads in one of three ways, by where it starts. */
function base64Spellings(bytes: Buffer): string[] {
  const inner = [0, 1, 2].map((shift) =>
    Buffer.concat([Buffer.alloc(shift), bytes])
      .toString('base64')
      .slice(Math.ceil((shift * 4) / 3), Math.floor(((shift + bytes.length) * 4) / 3)),
  );
  return [bytes.toString('base64'), ...inner]
    .filter((spelling) => spelling.length >= ANYWHERE_CHARS_MIN)
    .flatMap((spelling) => [spelling, spelling.replaceAll('+', '-').replaceAll('/', '_')]);
}

function findWhole(text: string, spelling: string, spans: Span[]): void {
  for (let start = text.indexOf(spelling); start >= 0; start = text.indexOf(spelling, start + spelling.length)) {
    const end = start + spelling.length;
    const standsAlone = !/\w/.test(text.charAt(start - 1) + text.charAt(end));
    if (standsAlone || spelling.length >= ANYWHERE_CHARS_MIN) spans.push([start, end]);
  }
}

function findFragments(text: string, token: string, spans: Span[]): void {
  const head = token.slice(0, FRAGMENT_CHARS);
  for (let start = text.indexOf(head), end: number; start >= 0; start = text.indexOf(head, end)) {
    end = start + FRAGMENT_CHARS;
    while (end < text.length && text[end] === token[end - start]) end++;
    spans.push([start, end]);
  }
  const tail = token.slice(-FRAGMENT_CHARS);
  for (let start = text.indexOf(tail), end = 0; start >= 0; start = text.indexOf(tail, end)) {
    const floor = end;
    end = start + FRAGMENT_CHARS;
    while (start > floor && text[start - 1] === token[token.length - (end - start) - 1]) start--;
    spans.push([start, end]);
  }
}
