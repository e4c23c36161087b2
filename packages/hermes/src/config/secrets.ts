import {
  isOrdinaryWord,
  isPlainPath,
  isReference,
  isSecretName,
  looksLikeToken,
  looksRandom,
  nameRisk,
  secretsInText,
  secretsInVariables,
  secretsWithin,
} from '@agent-cpr/redact';
import { isOpaque, lastKeyOf, shownValue } from './allow-list.ts';
import { leavesOf, textOf, type Leaf } from './tree.ts';

const FOUND_CHARS_MIN = 8;

/** The secrets among the values that are not shown. Prompts, personas and plain words are hidden too, but are none. */
export function secretsInTree(tree: unknown): string[] {
  const leaves = leavesOf(tree);
  return leaves
    .flatMap((leaf, index) => (shownValue(leaf) === leaf.value ? [] : secretsInLeaf(leaf, leaves[index - 1])))
    .filter((secret) => !isReference(secret) && !isOrdinaryWord(secret));
}

function secretsInLeaf({ path, value }: Leaf, previous: Leaf | undefined): string[] {
  const text = textOf(value);
  const key = lastKeyOf(path);
  const isListItem = typeof path.at(-1) === 'number';
  const flag = isListItem ? /^--?[\w-]+$/.exec(textOf(previous?.value))?.[0] : undefined;
  const name = flag ?? key;
  if (/model(_id)?s?$/.test(name) && !looksRandom(text)) return foundIn(text);
  const isVariable = isSecretName(name) || (isOpaque(path) && !isListItem) || /^\w+:\/\/\S+$/.test(text);
  const whole = isVariable && !text.startsWith('--') ? secretsInVariables({ [name]: text }) : [];
  const words =
    isListItem || key === 'command' || !/\s/.test(text) ? tokensIn(text) : text.split(/\s+/).filter(isRandomWord);
  return [...whole, ...words, ...foundIn(text)];
}

/** For files of logins and routes, whose other values are names, times and prompts. */
export function secretsInJson(source: string): string[] {
  try {
    return leavesOf(JSON.parse(source)).flatMap(({ path, value }) => {
      if (typeof value !== 'string') return [];
      const key = lastKeyOf(path);
      if (nameRisk(key) !== 'none' || isOpaque(path)) return secretsInVariables({ [key]: value });
      return foundIn(value);
    });
  } catch {
    return secretsInBrokenText(source);
  }
}

/** With no structure to go by, every word that could be a token counts. */
export function secretsInBrokenText(source: string): string[] {
  return [...foundIn(source), ...tokensIn(source)];
}

function foundIn(text: string): string[] {
  const found = secretsInText(text).filter((secret) => secret.length >= FOUND_CHARS_MIN && !/^[&*]\w+$/.test(secret));
  return text.includes('://') && !/\s/.test(text) ? [...found, ...secretsWithin(text)] : found;
}

function isRandomWord(word: string): boolean {
  return /^[\w+/=-]+$/.test(word) && looksRandom(word);
}

/** Names of packages, models and variables have digits in them too, but are in one letter case. */
function tokensIn(text: string): string[] {
  return text
    .split(/[\s,="'[\]{}]+/)
    .filter((word) => looksLikeToken(word) && !isPlainPath(word) && !word.includes('://') && !word.endsWith(':'))
    .filter((word) => looksRandom(word) || (/[a-z]/.test(word) && /[A-Z]/.test(word) && /\d|[A-Z]{4}/.test(word)))
    .filter((word) => !word.startsWith('--'));
}
