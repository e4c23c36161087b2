import type { Block } from './manual.ts';

/** What a reader types before pressing Enter, and the words of each command in it. */
export interface Line {
  text: string;
  commands: string[][];
}

const WORD = String.raw`(?:'[^']*'|"(?:\\[^]|[^"\\])*"|\\.|\$(?!\()|[^\s'"\\$&|;()<>])+`;
const TOKEN = new RegExp(
  String.raw`(?<skipped>[ \t]+|\\\n|#.*|\d?(?:>>|[<>])&? *${WORD})|(?<end>\n)|(?<operator>&&|\|\||\$\(|[&|;()])|(?<word>${WORD})`,
  'y',
);

const unquoted = (word: string) => word.replace(/'([^']*)'|"((?:\\[^]|[^"\\])*)"|\\(.)/g, '$1$2$3');

/** Enough of the shell's syntax for examples: quotes, comments, pipes, lists, redirections and `$(...)`. */
export function splitLines(script: string): Line[] {
  const lines: Line[] = [];
  let line: Line = { text: '', commands: [[]] };
  for (let at = 0; at < script.length; at = TOKEN.lastIndex) {
    TOKEN.lastIndex = at;
    const token = TOKEN.exec(script);
    if (!token) throw new Error(`The shell could not read this: ${script.slice(at, at + 40)}`);
    const { end, operator, word } = token.groups!;
    const words = line.commands.at(-1)!;
    const isPrefix = words.length === 0 && /^(\w+=|npx$)/.test(word ?? '');
    if (word && !isPrefix) words.push(unquoted(word));
    if (operator) line.commands.push([]);
    line.text += token[0];
    if (end || TOKEN.lastIndex === script.length) {
      lines.push({ text: line.text.trim(), commands: line.commands.filter((command) => command.length > 0) });
      line = { text: '', commands: [[]] };
    }
  }
  return lines.filter(({ commands }) => commands.length > 0);
}

export const isShell = ({ language }: Block) => ['sh', 'bash', 'console'].includes(language);

/** In a `console` block, what does not follow a `$ ` is sample output. */
export const linesOf = ({ language, text }: Block) =>
  splitLines(language === 'console' ? (text.match(/(?<=^\$ ).*/gm) ?? []).join('\n') : text);
