/** `certain` names hold a secret whatever the value looks like; for `possible` ones the value decides. */
export type NameRisk = 'certain' | 'possible' | 'none';

const MENTIONS_SECRET = /key|token|secret|pass|pw|auth|cred|cookie|dsn|pat|sig|seed|jwt|bearer|pin|salt/i;
const CERTAIN_WORD = /(token|secret|password|passwd|passphrase|apikey)$|^(authorization|cookie|jwt|bearer|dsn)$/;
const POSSIBLE_WORD = /^(n?keys?|auth|pass|pwd?|creds?|credentials?|pat|sig|signature|seed|pin|salt|secrets)$/;
const SECRET_KEY_KIND = /^(api|access|private|secret|signing|encryption|master|server|client|app|license|auth|aes)$/;
/** A last word which shows that the value only describes a secret, as in token_file. */
const DESCRIBES =
  /^(file|path|dir|env|var|name|type|ur[li]|endpoint|count|limit|budget|usage|length|size|ttl|at|in|ms|s|seconds|expiry|enabled|required|mode|method|source|status|error|sock|header|analytics)$/;
const ORDINARY_WORD =
  /^(true|false|yes|no|on|off|none|null|nil|undefined|unset|empty|missing|invalid|expired|required|set|auto|default|enabled|disabled|ok|error|failed|unknown|running|starting|stopped|draining|degraded|frozen|unresponsive|connected|connecting|disconnected|retrying|fatal|paused|bearer|basic|oauth|stdio|http|sse|config|gateway|hermes)$/i;

export function nameRisk(name: string): NameRisk {
  // The shell's folder, and the tag in a sudoers line.
  if (!MENTIONS_SECRET.test(name) || name === 'PWD' || name === 'NOPASSWD') return 'none';
  const words =
    name
      .replace(/([a-z])([A-Z])/g, '$1_$2')
      .toLowerCase()
      .match(/[a-z]+/g) ?? [];
  const last = words.at(-1) ?? '';
  if (DESCRIBES.test(last)) return 'none';
  if (CERTAIN_WORD.test(last) || (/^keys?$/.test(last) && SECRET_KEY_KIND.test(words.at(-2) ?? ''))) return 'certain';
  if (words.length > 1 && /^(pass|pwd?)$/.test(last)) return 'certain';
  return words.some((word) => CERTAIN_WORD.test(word) || POSSIBLE_WORD.test(word)) ? 'possible' : 'none';
}

export function isSecretName(name: string): boolean {
  return nameRisk(name) !== 'none';
}

/** A word that replies are made of. Blanking it would break them, and would give such a password away. */
export function isOrdinaryWord(text: string): boolean {
  return ORDINARY_WORD.test(text);
}

/** Nothing but `${VAR}`. */
export function isReference(text: string): boolean {
  return /^\$\{[A-Za-z_]\w{0,127}\}$/.test(text);
}

/** Whether the text holds something that a machine made up, rather than words, dates and versions. */
export function looksRandom(text: string): boolean {
  if (/[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}/i.test(text)) return true;
  return (text.match(/[A-Za-z\d]{12,}/g) ?? []).some((run) => {
    const digitChanges = run.match(/\d[A-Za-z]|[A-Za-z]\d/g)?.length ?? 0;
    const caseChanges = run.match(/[a-z][A-Z]/g)?.length ?? 0;
    return digitChanges >= 3 || caseChanges * 4 >= run.length || run.length >= 32;
  });
}

/** Looser than `looksRandom`, for a place where a secret is likely: one long word with digits or mixed case. */
export function looksLikeToken(text: string): boolean {
  if (text.length < 8 || /\s/.test(text)) return false;
  return (/\d/.test(text) && /[A-Za-z]/.test(text)) || /[a-z][A-Z]|[A-Z]{4}-[a-z]/.test(text) || looksRandom(text);
}

export function isPlainPath(text: string): boolean {
  return /^(~|\.{1,2})?\/[\w./@:~-]*$/.test(text) && !looksRandom(text);
}

/** Whether a value that stands under this name in a structure or a log line is a secret. */
export function isSecretUnder(risk: NameRisk, value: string): boolean {
  if (risk === 'none' || value === '' || isOrdinaryWord(value)) return false;
  if (isReference(value.replace(/^(Bearer|Basic) /, '')) || /^(\.\.\.|\[hidden\]|\*+|<[\w -]+>|\$[A-Z_]+)$/.test(value))
    return false;
  if (risk === 'certain') return true;
  // Hermes calls the route of a chat, such as agent:main:telegram:dm:1, its session key.
  return looksLikeToken(value) && !isPlainPath(value) && !/^agent:[\w-]+:/.test(value);
}
