const ESC = '\u001b';
const BELL = '\u0007';
const INVISIBLE = '\u200b\u2028-\u202e\u2060\u2066-\u2069\ufeff';

const CONTROL_SEQUENCE = `(?:${ESC}\\[|\u009b)[0-?]*[ -/]*[@-~]?`;
// A string that is never closed ends with its line, so it cannot swallow the rest of a log.
const CONTROL_STRING = `(?:${ESC}[\\]PX^_]|\u009d)[^${BELL}${ESC}\u009c\\n]*`;
const SHORT_ESCAPE = `${ESC}[ -/]*[0-~]?`;
const CONTROL_CHARACTER = `[\u0000-\u0008\u000b-\u001f\u007f-\u009f${INVISIBLE}]`;
const ESCAPES = new RegExp([CONTROL_SEQUENCE, CONTROL_STRING, SHORT_ESCAPE, CONTROL_CHARACTER].join('|'), 'g');

/** Removes what could steer a terminal or reorder what it shows. Tabs and line feeds stay. */
export function stripEscapes(text: string): string {
  return text.replace(ESCAPES, '');
}
