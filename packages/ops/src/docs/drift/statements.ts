import { passagesOf, type Word } from './passages.ts';

export interface Statement {
  kind: 'version' | 'port' | 'host' | 'image';
  /** A service in lower case, or an image without its tag. */
  name: string;
  value: string;
  line: number;
}

const WORD_CHARS_MAX = 300;
const NAME = String.raw`(?<name>[a-z][\w.-]*)`;
const HOST = String.raw`(?<value>[a-z][\w.-]*)`;
const VERSION = String.raw`(?:version )?v?(?<value>\d+(?:\.\d+){0,3})(?:\.x|[+-][a-z][\w.]*)?`;
const ANY_VERSION = String.raw`(?: (?:version )?v?\d[\w.+-]*)?`;
const NOW = '(?: (?:now|still|currently))?';
const RUNS = `${NOW} (?:runs|lives|is${NOW} (?:running|hosted|deployed))`;
const LISTENS = `(?:${RUNS}|${NOW} (?:listens|is${NOW} (?:listening|exposed|published|available|reachable)))`;
const I_RUN = `(?:(?:i|we)${NOW} (?:run|use)|(?:i'm|i am|we're|we are)${NOW} (?:running|using))`;

const FORMS: [Statement['kind'], string][] = [
  ['version', `(?:${I_RUN}|runs|is running) ${NAME} ${VERSION}`],
  ['version', `${NAME} ${VERSION}${LISTENS}`],
  ['version', `${NAME}${NOW} (?:runs|is${NOW} (?:at|on|running)) (?=version|v\\d)${VERSION}`],
  ['port', `${NAME}${ANY_VERSION}${LISTENS}(?: on \\S+)? (?:on|at) port (?<value>\\d{1,5})`],
  ['host', `${NAME}${ANY_VERSION}${RUNS} on ${HOST}`],
  ['host', `${I_RUN} ${NAME}${ANY_VERSION} on ${HOST}`],
  ['host', `${HOST}${NOW} (?:runs|hosts) ${NAME}`],
];

/** With one of these, a sentence is about the past, a wish or the general case, and not about this lab today. */
const HEDGE =
  /(^| )(was|were|ran|had|used|then|ago|until|before|previously|formerly|originally|not|no|never|\w+n't|if|unless|when|will|would|could|should|might|may|can|default|usually|typically|example|e\.g|assum\w+|you|your|newer|later|older|earlier|times|instances|replicas)( |$)/;
const IMAGE_LINE = /^[\s-]*image:\s+["']?([\w./:-]+):(\w[\w.-]*)(?:@\S+|["']|\s|$)/;

export function statementsIn(post: string): Statement[] {
  const { sentences, lines } = passagesOf(post);
  const forms = FORMS.map(([kind, form]) => ({ kind, pattern: new RegExp(`(?<=^| )${form}(?= |$)`, 'dg') }));
  const said = sentences.flatMap((sentence) => {
    const words = sentence.map(({ text, line }) => ({ text: bare(text), line }));
    const text = words.map((word) => word.text).join(' ');
    if (HEDGE.test(text) || sentence.at(-1)?.text.includes('?')) return [];
    return forms.flatMap(({ kind, pattern }) =>
      [...text.matchAll(pattern)].map(({ groups, indices }) => ({
        kind,
        name: groups?.name ?? '',
        value: groups?.value ?? '',
        line: lineAt(words, indices?.groups?.value?.[0] ?? 0),
      })),
    );
  });
  const images = lines.flatMap(({ text, line }): Statement[] => {
    const [, name, value] = IMAGE_LINE.exec(text.slice(0, WORD_CHARS_MAX)) ?? [];
    return name && value ? [{ kind: 'image', name, value, line }] : [];
  });
  return [...said, ...images];
}

/** Without emphasis, a link's address, or the punctuation around it. */
function bare(word: string): string {
  const label = word
    .slice(0, WORD_CHARS_MAX)
    .replace(/\]\(.*/, '')
    .replaceAll('’', "'");
  return label.toLowerCase().replace(/^[*_`["“'(]+|[*_`\]"”').,:;!?]+$/g, '');
}

function lineAt(words: Word[], offset: number): number {
  let end = 0;
  return words.find(({ text }) => (end += text.length + 1) > offset)?.line ?? 0;
}
