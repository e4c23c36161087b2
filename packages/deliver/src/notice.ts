export const SEVERITIES = ['critical', 'warning', 'resolved', 'info'] as const;

export interface Notice {
  /** The same for every retry. */
  id: string;
  title: string;
  text: string;
  severity: (typeof SEVERITIES)[number];
  at: string;
  /** For programs: added to a webhook's JSON, a file's line and a command's environment. */
  fields: Record<string, string>;
}

export const TEXT_CHARS_MAX = 64_000;
export const CUT_MARK = '\n[The rest was cut.]';
const LABEL_CHARS_MAX = 200;
const FIELDS_MAX = 32;
const FIELD_CHARS_MAX = 1000;

/** Valid Unicode of at most `charsMax` UTF-16 units, which ends in `mark` if it was cut. */
export function truncated(text: string, charsMax: number, mark: string = '…'): string {
  const cut =
    text.length <= charsMax ? text : text.slice(0, charsMax - mark.length).replace(/[\ud800-\udbff]$/, '') + mark;
  return Buffer.from(cut).toString();
}

export function withinLimits(notice: Notice): Notice {
  const fields = Object.entries(notice.fields).slice(0, FIELDS_MAX);
  return {
    ...notice,
    id: truncated(notice.id, LABEL_CHARS_MAX),
    title: truncated(notice.title.replace(/[\s\p{Cc}]+/gu, ' ').trim(), LABEL_CHARS_MAX),
    text: truncated(notice.text, TEXT_CHARS_MAX, CUT_MARK),
    fields: Object.fromEntries(fields.map(([name, value]) => [name, truncated(value, FIELD_CHARS_MAX)])),
  };
}

/** One flat JSON object. A field cannot replace one of the notice's own keys. */
export function asJson({ fields, ...own }: Notice): string {
  return JSON.stringify({ ...own, ...fields, ...own });
}
