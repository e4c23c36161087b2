import { isOrdinaryWord, isPlainPath, isReference, isSecretName, looksRandom, nameRisk } from './judge.ts';
import { secretsInText } from './patterns.ts';
import { urlSpans } from './urls.ts';

type Variables = Record<string, string | undefined>;

/** Settings whose values a diagnosis has to show. */
const SETTING_NAME =
  /(^|_)(MODEL|PROVIDER|HOST|PORT|REGION|TZ|TIMEZONE|LANG|MODE|LEVEL|BACKEND|IMAGE|TIMEOUT|PROFILE|AGENT|ENV)$/i;
const COMMON_URL_PATH = /^(\/(api|v\d\w{0,6}|mcp|sse|rpc|bot|file|openai|anthropic|health))*\/?$/;

/** The secrets of a .env file, where every value is one unless it is plainly harmless. */
export function secretsInVariables(variables: Variables): string[] {
  const secrets = Object.entries(variables).flatMap(([name, raw = '']) => {
    const value = raw.trim();
    if (value === '' || isReference(value)) return [];
    if (holdsSecret(name, value)) return [value, ...secretsWithin(value)];
    if (/^[a-z][a-z\d+.-]{0,20}:\/\/\S+$/i.test(value)) return [...secretsWithin(value), ...privateAddress(value)];
    if (isPlainlyHarmless(name, value)) return secretsInText(value);
    return [value, ...secretsWithin(value)];
  });
  return [...new Set(secrets)];
}

/** The secrets of a process environment: secret-named variables, and credentials in URLs. */
export function secretsInEnvironment(env: Variables): string[] {
  const secrets = Object.entries(env).flatMap(([name, value = '']) =>
    value !== '' && holdsSecret(name, value) ? [value, ...secretsWithin(value)] : credentialsInUrls(value),
  );
  return [...new Set(secrets)];
}

/** Under a name such as SSH_KEY or REDACT_SECRETS, a path or a switch only refers to a secret. */
function holdsSecret(name: string, value: string): boolean {
  if (nameRisk(name) === 'certain') return true;
  return isSecretName(name) && !isPlainPath(value) && !isOrdinaryWord(value) && !/^\d{1,3}$/.test(value);
}

function isPlainlyHarmless(name: string, value: string): boolean {
  if (isOrdinaryWord(value) || isPlainPath(value) || /^(-?\d{1,6}(\.\d{1,3}){0,3}|[A-Za-z]{1,7})$/.test(value))
    return true;
  if (/^(application|text)\/[a-z-]{1,20}$/.test(value)) return true;
  return SETTING_NAME.test(name) && /^[\w./:+-]{1,80}$/.test(value) && !looksRandom(value);
}

/** The parts of a value that may be printed without the rest: a list's items, a header's token, a URL's password. */
export function secretsWithin(value: string): string[] {
  const words = value.includes('://') ? [] : value.split(/[\s,;]+/).filter(looksRandom);
  const credential = /^(?:Bearer|Basic|Token)\s+(\S+)$/i.exec(value)?.slice(1) ?? [];
  return [...words, ...credential, ...credentialsInUrls(value)].filter((part) => !isReference(part));
}

function credentialsInUrls(text: string): string[] {
  return urlSpans(text).flatMap(([start, end]) => {
    const found = text.slice(start, end);
    const isUserInfo = text[end] === '@';
    const secret = isUserInfo ? found.slice(found.indexOf(':') + 1) : found;
    // A user name or a query value such as "json" is hidden inside its URL, but is no secret elsewhere.
    const isPassword = isUserInfo && found.includes(':');
    return secret !== '' && (isPassword || secret.length >= 8) ? [secret, percentDecoded(secret)] : [];
  });
}

/** Knowing an address such as ntfy.sh/my-topic can be all that it takes to use it. */
function privateAddress(url: string): string[] {
  const [address = '', path = ''] = /^[^/]*(.*)/.exec(url.slice(url.indexOf('://') + 3).split(/[?#]/)[0] ?? '') ?? [];
  return COMMON_URL_PATH.test(path) ? [] : [address];
}

function percentDecoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}
