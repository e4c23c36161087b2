import { knownSecretFinder, nameRisk, secretsInText } from '@agent-cpr/redact';

/** A shorter credential would turn up in ordinary code. */
const KNOWN_CHARS_MIN = 8;
const ASSIGNMENT =
  /(?<![\w.-])([\w.-]{1,80})["']?[ \t]{0,8}(?::=|=>|=|:)[ \t]{0,8}["'`]?(?:(?:Bearer|Basic|Token) )?([\w+/=-]{16,512})(?![\w+/=(.[<-])/g;
const URL_PASSWORD = /:\/\/[^\s:/@]{0,100}:([\w%+=.~!*-]{12,512})@/g;
const WEBHOOK =
  /hooks\.slack\.com\/services\/\w+\/\w+\/(\w{20,})|discord(?:app)?\.com\/api\/webhooks\/\d+\/([\w-]{20,})/g;
const PRIVATE_KEY = /-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----(\s*$|(\\r)?\\n[A-Za-z\d+/]{20})/;
const PLACEHOLDER = /example|placeholder|x{8}|0{12}/i;

/** Names have few digits; made-up keys switch between digits and letters all the time. */
const isMadeUp = (value: string): boolean =>
  (value.match(/\d[A-Za-z]|[A-Za-z]\d/g)?.length ?? 0) >= 4 && !PLACEHOLDER.test(value);

/** A provider's token is known by its shape alone, with nothing around it. */
const isToken = (value: string): boolean =>
  !/^(-----|[A-Za-z\d+/]{64,}$)|:\/\/|[\s=(]/.test(value) &&
  !/^[\d_.-]*[A-Za-z][\w.-]*:/.test(value) &&
  !PLACEHOLDER.test(value) &&
  secretsInText(value).includes(value);

/** Judges a line of source. The redactor would not do: it hides whatever stands after `token =`, which is right for a log. */
export function secretJudge(credentials: readonly string[]): (line: string) => boolean {
  const findKnown = knownSecretFinder(credentials.filter((secret) => secret.length >= KNOWN_CHARS_MIN));
  return (line) =>
    findKnown(line).length > 0 ||
    PRIVATE_KEY.test(line) ||
    secretsInText(line).some(isToken) ||
    [...line.matchAll(ASSIGNMENT)].some(
      ([, name = '', value = '']) => nameRisk(name) === 'certain' && isMadeUp(value),
    ) ||
    [...line.matchAll(URL_PASSWORD), ...line.matchAll(WEBHOOK)].some(([, first, second]) =>
      isMadeUp(first ?? second ?? ''),
    );
}
