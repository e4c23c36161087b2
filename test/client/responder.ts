import type { NatsConnection } from '@nats-io/transport-node';

export interface Heard {
  subject: string;
  reply: string | undefined;
  body: { command: string; params: Record<string, unknown>; id?: string; source?: string; reply_to?: string };
}

/** Answers on `subject` with whatever `answer` returns: text as it is, an object as JSON, undefined not at all. */
export async function respond(connection: NatsConnection, subject: string, answer: (heard: Heard) => unknown) {
  const heard: Heard[] = [];
  const subscription = connection.subscribe(subject, {
    callback: async (_, message) => {
      const one: Heard = { subject: message.subject, reply: message.reply, body: message.json() };
      heard.push(one);
      const reply = await answer(one);
      // Like the older daemon, it takes only reply_to on the plain subject.
      const inbox = message.subject.split('.').length === 3 ? one.body.reply_to! : one.reply!;
      if (reply !== undefined) connection.publish(inbox, typeof reply === 'string' ? reply : JSON.stringify(reply));
    },
  });
  await connection.flush();
  return { heard, leave: () => subscription.unsubscribe() };
}

export const success = ({ subject, body }: Heard, result: unknown) => ({
  ok: true,
  agent: subject.split('.')[2],
  command: body.command,
  result,
});

export const failure = ({ subject, body }: Heard, error: object) => ({
  ok: false,
  agent: subject.split('.')[2],
  command: body.command,
  error,
});

export const PONG = { version: '1.2.3', host: 'mink', pid: 7, uptime_s: 7500 };
export const RESTARTED = { old_pid: 10, new_pid: 11, took_ms: 2300, killed: false, warnings: [] };
export const statusOf = (state: string, findings: object[] = []) => ({
  gateway: { kind: 'hermes', state, pid: 41, uptime_s: 90, responsive: true, unit: null, home: '/srv/hermes' },
  platforms: { telegram: 'connected' },
  mcp: { configured: 2, enabled: 1, source: 'config' },
  findings,
  restarts: { used: 0, limit: 3, per_s: 900 },
  last_repair: null,
  held_until: null,
});
