import { basename } from 'node:path';
import type { GateRequest } from '@agent-cpr/calls';
import { isName, MeshError, NAME_RULE } from '@agent-cpr/protocol';

const TITLE_CHARS_MAX = 200;
const FRONT_MATTER = /^(---|\+\+\+)[ \t]*\n([^]*?)\n\1[ \t]*(?:\n|$)/;
const HEADING = /^\s*# +(\S.*)/;

const withNewlines = (text: string): string => text.replace(/\r\n?/g, '\n');
const titled = (found: string | undefined, fallback: string): string =>
  (found?.trim() || fallback).slice(0, TITLE_CHARS_MAX);

/** The whole file is the body, so that a refusal's line is the file's. */
export function reportRequest(name: string, typed: string): GateRequest {
  if (!isName(name)) throw new MeshError('usage', `A report's name must be ${NAME_RULE}.`);
  const body = withNewlines(typed);
  const firstParagraph = body
    .replace(HEADING, '')
    .trim()
    .split(/\n[ \t]*\n/, 1)[0];
  const is_clean = firstParagraph?.trim().toLowerCase() === 'no findings.';
  return { op: 'report', name, title: titled(HEADING.exec(body)?.[1], name), body, is_clean };
}

export function postRequest(file: string, typed: string): GateRequest {
  const content = withNewlines(typed);
  const [front = '', , keys = ''] = FRONT_MATTER.exec(content) ?? [];
  const stated = /^title *[:=](.*)/im
    .exec(keys)?.[1]
    ?.trim()
    .replace(/^(["'])(.*)\1$/, '$2');
  const path = basename(file);
  return { op: 'post', path, title: titled(stated ?? HEADING.exec(content.slice(front.length))?.[1], path), content };
}
