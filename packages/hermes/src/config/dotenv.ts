import type { Environment } from '@agent-cpr/proc';
import type { HermesConfig } from './tree.ts';

const ASSIGNMENT =
  /^[ \t]*(?:export[ \t]+)?([^=#\s]+)[ \t]*=(?:[ \t]*"((?:\\[^]|[^"\\])*)"|[ \t]*'((?:\\[^]|[^'\\])*)'|(.*))/gm;
const REFERENCE = /\$\{([^${}]{1,200})\}/g;
const ESCAPED: Record<string, string> = { n: '\n', r: '\r', t: '\t' };
const VALUE_CHARS_MAX = 128 * 1024;
/** What references may add to all values together. */
const FILLED_CHARS_MAX = 4 * 1024 * 1024;

/** Each assignment in order, read as python-dotenv does. Node's dotenv would cut the password abc#def at the #. */
export function dotenvAssignments(source: string): [name: string, value: string][] {
  return [...source.replace(/\r\n?/g, '\n').matchAll(ASSIGNMENT)].map(([, name = '', double, single, bare = '']) => [
    name,
    double?.replace(/\\([\\'"nrt])/g, (_, mark: string) => ESCAPED[mark] ?? mark) ??
      single?.replace(/\\([\\'])/g, '$1') ??
      bare.replace(/\s#.*/, '').trim(),
  ]);
}

/** What the gateway sees once it has loaded .env, which beats its process environment. */
export function gatewayVariables({ dotenv }: HermesConfig, env: Environment): Environment {
  const variables = Object.assign(Object.create(null) as Environment, env);
  let roomInAll = FILLED_CHARS_MAX;
  for (const [name, value] of Object.entries(dotenv)) {
    let room = Math.min(VALUE_CHARS_MAX, roomInAll);
    variables[name] = value.replace(REFERENCE, (_, inner: string) => {
      const [wanted = '', fallback = ''] = inner.split(':-');
      const filled = (variables[wanted] ?? fallback).slice(0, room);
      room -= filled.length;
      roomInAll -= filled.length;
      return filled;
    });
  }
  return variables;
}

/** As in Hermes, a reference to an unset variable stays as it is. */
export function expandReferences(text: string, variables: Environment): string {
  let room = VALUE_CHARS_MAX;
  return text.replace(REFERENCE, (whole, name: string) => {
    const filled = variables[name]?.slice(0, room);
    room -= filled?.length ?? 0;
    return filled || whole;
  });
}

export function unsetReferences(text: string, variables: Environment): string[] {
  const names = [...text.matchAll(REFERENCE)].map(([, name = '']) => name);
  // Hermes knows no ${VAR:-default}, and the default may be a secret.
  return names.filter((name) => !variables[name]).map((name) => name.replace(/\W.*/s, '...'));
}
