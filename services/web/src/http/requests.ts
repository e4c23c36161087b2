import type { IncomingMessage } from 'node:http';
import { readBodyUpTo } from '@agent-cpr/http';
import { durationSchema, isRecord, MeshError, nameSchema, parseJson } from '@agent-cpr/protocol';
import * as z from 'zod';
import type { Route, Views } from '../api.ts';
import { WEB_LIMITS } from './limits.ts';
import { Refusal } from './refusal.ts';

const NEEDS_NAME: Record<keyof Views, boolean> = {
  overview: false,
  attention: false,
  fleet: false,
  agent: true,
  incidents: false,
  jobs: false,
  job: true,
  teams: false,
  team: true,
  peers: false,
  conversation: true,
  findings: false,
  spend: false,
};

const words = z.string().max(200);

export const routeSchema = z
  .object({
    view: z.enum(Object.keys(NEEDS_NAME) as (keyof Views)[]).default('overview'),
    name: words.optional(),
    run: words.optional(),
    q: words.optional(),
    page: z.coerce.number().int().min(1).max(1_000_000).optional(),
  })
  .refine(({ view, name }) => name !== undefined || !NEEDS_NAME[view], { path: ['name'], error: 'is missing' });

export const actionSchema = z.discriminatedUnion('action', [
  z.object({ action: z.enum(['restart', 'release']), agent: nameSchema }),
  z.object({ action: z.literal('hold'), agent: nameSchema, for: durationSchema }),
  z.object({ action: z.enum(['run', 'pause', 'resume']), job: words }),
  z.object({ action: z.literal('ack'), id: words, for: durationSchema, why: z.string().trim().min(1).max(500) }),
  z.object({ action: z.literal('halt'), reason: words.optional() }),
  z.object({ action: z.literal('unhalt') }),
]);

/** An `Action` that was confirmed, with `for` in milliseconds. */
export type Order = z.output<typeof actionSchema>;

function checked<Value>(schema: z.ZodType<Value>, given: unknown, what: string): Value {
  const { data, error } = schema.safeParse(given);
  if (!error) return data;
  const faults = error.issues.map(({ path, message }) => `${path.join('.')}: ${message}`.replace(/^: /, ''));
  throw new Refusal(400, `The ${what} cannot be used (${faults.join('; ')}).`, { nextStep: 'See docs/web.md.' });
}

export function routeOf(query: string): Route {
  const given = [...new URLSearchParams(query)].filter(([, value]) => value !== '');
  return checked(routeSchema, Object.fromEntries(given), 'address');
}

export function orderOf(body: unknown): Order {
  const order = checked(actionSchema, body, 'action');
  if (isRecord(body) && body.confirm === true) return order;
  throw new MeshError('confirm_required', 'Nothing was done.', { nextStep: 'Send it again with "confirm": true.' });
}

export const tokenOf = (body: unknown): string => checked(z.object({ token: z.string().trim() }), body, 'login').token;

/** No form of another site can send this content type. */
export async function readJson(request: IncomingMessage): Promise<unknown> {
  if (!/^application\/json\s*(;|$)/i.test(request.headers['content-type'] ?? ''))
    throw new Refusal(415, 'The content type must be application/json.');
  const body = parseJson(await readBodyUpTo(request, WEB_LIMITS.bodyBytes, (status, why) => new Refusal(status, why)));
  if (!isRecord(body)) throw new Refusal(400, 'The body must be a JSON object.');
  return body;
}
