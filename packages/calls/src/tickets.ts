import { subjects } from '@agent-cpr/protocol';
import * as z from 'zod';
import { calls, type Verb } from './calls.ts';

/** Whether one orchestrator must make this call, once and in time. */
export const isChange = (verb: Verb): boolean => ['change', 'admin', 'ops'].includes(calls[verb].access);

/**
 * The body of a `status` call that asks for `{ticket}` instead. Whoever may change anything may call `status`, on a
 * server with older permissions too.
 */
export const ticketRequestSchema = z.object({ ticket_ms: z.int().min(1) });

/** A change carries its ticket in its reply subject, which lies under this one. */
export const ticketInbox = (sender: string, ticket: string): string => `${subjects.inbox(sender)}.ticket.${ticket}`;

export function ticketIn(sender: string, replySubject: string): string | undefined {
  const prefix = ticketInbox(sender, '');
  return replySubject.startsWith(prefix) ? replySubject.slice(prefix.length).split('.')[0] : undefined;
}
