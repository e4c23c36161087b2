import type { Variables } from '@agent-cpr/config';

const ESCAPES: Record<string, string> = { n: '\n', t: '\t', r: '\r', s: ' ' };

/** One word of a unit's setting. `$` means something only in a command's arguments, where the caller doubles it. */
export function quoteWord(word: string): string {
  const hex = (character: string): string => `\\x${character.charCodeAt(0).toString(16).padStart(2, '0')}`;
  const literal = word.replaceAll('%', '%%');
  if (/^[\w@%+=:,./-]+$/.test(literal)) return literal;
  return `"${literal.replace(/["\\]/g, '\\$&').replace(/[^ -\uffff]/g, hex)}"`;
}

export function quoteCommand([program = '', ...args]: readonly string[]): string {
  return [program, ...args.map((word) => word.split('$').join('$$'))].map(quoteWord).join(' ');
}

/** Splits text at spaces, honouring quotes and backslashes as systemd does. */
export function splitWords(text: string): string[] {
  const unescape = (part: string): string =>
    part.replace(/\\(?:x([\da-f]{2})|([^]))/gi, (_, hex?: string, other: string = '') =>
      hex ? String.fromCharCode(Number.parseInt(hex, 16)) : (ESCAPES[other] ?? other),
    );
  const quoted = /"((?:[^"\\]|\\[^])*)"|'((?:[^'\\]|\\[^])*)'|(?:[^"'\\ \t\n]|\\[^])+/g;
  return (text.match(new RegExp(`(?:${quoted.source})+`, 'g')) ?? []).map((word) =>
    word.replace(quoted, (bare, double?: string, single?: string) => unescape(double ?? single ?? bare)),
  );
}

/** The value that counts for a key, in the text of a unit followed by its drop-ins. */
export function lastSetting(unitText: string, key: string): string | undefined {
  const lines = unitText.split(/\r?\n/).filter((line) => !/^\s*[#;]/.test(line));
  const joined = lines.join('\n').replaceAll('\\\n', ' ').split('\n');
  const setting = new RegExp(`^\\s*${key}\\s*=([^]*)`);
  return joined.flatMap((line) => setting.exec(line)?.[1]?.trim() ?? []).at(-1);
}

/** A command as systemd would run it. Specifiers that are not given stay as they are. */
export function expandCommand(setting: string, specifiers: Record<string, string>, env: Variables): string[] {
  return splitWords(setting.replace(/^[-@:+!]+/, '')).flatMap((typed) => {
    const word = typed.replace(/%(.)/g, (whole, key: string) => (key === '%' ? '%' : (specifiers[key] ?? whole)));
    if (/^\$\w+$/.test(word)) return splitWords(env[word.slice(1)] ?? '');
    return word.replace(/\$\$|\$\{(\w+)\}/g, (_, name?: string) => (name ? (env[name] ?? '') : '$'));
  });
}

export function formatEnvironmentFile(variables: Record<string, string>): string {
  return Object.entries(variables)
    .map(([name, value]) => `${name}="${value.replace(/["\\`$]/g, '\\$&')}"\n`)
    .join('');
}

/** Reads an EnvironmentFile. Unlike in a .env file, a # after the start of a line belongs to the value. */
export function parseEnvironmentFile(text: string): Record<string, string> {
  const assignment = /(?<=^|\n)[ \t]*(\w+)[ \t]*=[ \t]*(?:"((?:[^"\\]|\\[^])*)"|'([^']*)'|((?:[^\n\\]|\\[^])*))/g;
  return Object.fromEntries(
    [...text.matchAll(assignment)].map(([, name = '', double, single, bare = '']) => [
      name,
      double?.replace(/\\(["\\`$])/g, '$1') ?? single ?? bare.trim().replaceAll('\\\n', '').replace(/\\(.)/g, '$1'),
    ]),
  );
}
