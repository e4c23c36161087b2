import { checkShape, dottedPath, isRecord, MeshError } from '@agent-cpr/protocol';
import type * as z from 'zod';
import { headSchema, PART_NAMES, partSchemas, type HostFacts } from './schema.ts';

export function firstFault({ issues: [issue] }: z.ZodError): string {
  return [dottedPath(issue?.path ?? []), issue?.message].filter(Boolean).join(': ');
}

/** Drops fields that it does not know. A part of the wrong shape counts as failed, and the others are kept. */
export function parseFacts(value: unknown): HostFacts {
  const nextStep = 'See docs/facts.md for the format.';
  if (!isRecord(value)) throw new MeshError('failed', 'The facts are not a JSON object.', { nextStep });
  const head = checkShape(headSchema, { ...value, failed: value.failed ?? undefined });
  if (!head.success)
    throw new MeshError('failed', `The facts are not valid (${firstFault(head.error)}).`, { nextStep });
  const facts: HostFacts = head.data;
  for (const name of PART_NAMES) {
    if (value[name] === undefined || value[name] === null) continue;
    const part = checkShape<unknown>(partSchemas[name], value[name]);
    if (part.success) Object.assign(facts, { [name]: part.data });
    else facts.failed[name] = `It has the wrong shape (${firstFault(part.error)}).`;
  }
  return facts;
}
