import { newInbox } from '@agent-cpr/bus';
import { REPLY_CODES, subjects } from '@agent-cpr/protocol';
import type { NatsConnection } from '@nats-io/transport-node';
import { expect } from 'vitest';
import { expectClear } from '../support/generated.ts';

/** Sends bytes as they are, from the sender that ends the subject, and gives the parsed reply. */
export async function ask(connection: NatsConnection, subject: string, body: Uint8Array | string) {
  const reply = newInbox(subjects.inbox(subject.split('.').at(-1)!));
  return (await connection.request(subject, body, { noMux: true, reply, timeout: 50_000 })).json();
}

/** A reply is a result, or a short refusal in our own words with a next step. A failure shows what was sent. */
export function expectAnswer({ ok, error }, sent: unknown, { needsStep = true } = {}) {
  if (ok === true) return;
  try {
    expect(REPLY_CODES).toContain(error.code);
    expectClear(`${error.message} ${error.next_step ?? ''}`);
    if (needsStep) expect(error.next_step, `"${error.message}" has no next step`).toBeTruthy();
  } catch (cause) {
    expect
      .soft(
        String(cause).slice(0, 300),
        String(sent)
          .replace(/(.)\1{20,}/g, '$1$1…')
          .slice(0, 400),
      )
      .toBe('');
  }
}
