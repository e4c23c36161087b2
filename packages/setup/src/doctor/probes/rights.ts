import { connectBus, newInbox } from '@agent-cpr/bus';
import type { NatsSettings } from '@agent-cpr/config';
import { MeshError, PUBLIC_REPLY_PREFIX, subjects } from '@agent-cpr/protocol';
import { DOCTOR, type LoginFacts, type ServerFacts } from '../facts.ts';

interface Right {
  subject: string;
  /** How it is written in the report. */
  shown: string;
  /** What to publish. Without it, the right is to subscribe. */
  body?: string;
}

const ping = (inbox: string): string => JSON.stringify({ command: 'ping', source: DOCTOR, reply_to: newInbox(inbox) });

const plainPing = (name: string): Right => ({
  subject: subjects.recovery(name),
  shown: subjects.recovery('NAME'),
  body: ping(PUBLIC_REPLY_PREFIX),
});

const provenPing = (name: string, sender: string): Right => ({
  subject: subjects.recoveryFrom(name, sender),
  shown: subjects.recoveryFrom('NAME', 'SENDER'),
  body: ping(subjects.inbox(sender)),
});

/** Tries each right. All that is sent is a ping, or an empty message that no reader accepts. */
async function deniedOf(nats: NatsSettings, rights: Right[], timeoutMs: number): Promise<Right[]> {
  const connection = await connectBus(nats, { label: DOCTOR, timeoutMs });
  const refusals: string[] = [];
  const statuses = connection.status();
  const listening = (async (): Promise<void> => {
    for await (const status of statuses) if (status.type === 'error') refusals.push(status.error.message);
  })();
  try {
    for (const { subject, body } of rights)
      if (body === undefined) connection.subscribe(subject, { callback: () => undefined });
      else connection.publish(subject, body);
    // The server answers in order, so every refusal comes before this.
    await connection.flush();
    await new Promise(setImmediate);
  } finally {
    await connection.close();
    await listening;
  }
  return rights.filter(({ subject, body }) =>
    refusals.some((text) => text.includes(`${body === undefined ? 'Subscription' : 'Publish'} to "${subject}"`)),
  );
}

/** The server's `auth_required` flag misleads in both directions, so this tries it. */
export async function strangersRights(
  url: string,
  name: string,
  { servers, ca }: NatsSettings,
  timeoutMs: number,
): Promise<NonNullable<ServerFacts['stranger']['value']>> {
  const [plain, ...proven] = [plainPing(name), provenPing(name, DOCTOR), provenPing(name, 'operator')];
  const isTls = servers.some((server) => server.startsWith('tls:'));
  try {
    const anonymous = { servers: [isTls ? url.replace(/^nats:/, 'tls:') : url], ca };
    const denied = await deniedOf(anonymous, [plain, ...proven], timeoutMs);
    return { asSender: proven.some((right) => !denied.includes(right)), onPlain: !denied.includes(plain) };
  } catch (error) {
    if (error instanceof MeshError && error.code === 'forbidden') return { asSender: false, onPlain: false };
    throw error;
  }
}

export async function missingRights(
  role: LoginFacts['role'],
  name: string,
  nats: NatsSettings,
  timeoutMs: number,
): Promise<string[]> {
  const { sender } = nats;
  const inbox = sender ? subjects.inbox(sender) : PUBLIC_REPLY_PREFIX;
  const rights: Right[] =
    role === 'daemon'
      ? [
          { subject: subjects.recovery(name), shown: subjects.recovery('NAME') },
          { subject: subjects.recoveryFrom(name, '*'), shown: subjects.recoveryFrom('NAME', '*') },
          { subject: subjects.rollCall, shown: subjects.rollCall },
          { subject: subjects.beat(name), shown: subjects.beat('NAME'), body: '' },
          { subject: newInbox(PUBLIC_REPLY_PREFIX), shown: `${PUBLIC_REPLY_PREFIX}.>`, body: '' },
          { subject: newInbox(subjects.inbox(DOCTOR)), shown: `${subjects.inbox('*')}.>`, body: '' },
        ]
      : [
          sender ? provenPing(name, sender) : plainPing(name),
          { subject: newInbox(inbox), shown: `${sender ? subjects.inbox('SENDER') : inbox}.>` },
          { subject: subjects.beat('*'), shown: subjects.beat('*') },
        ];
  return (await deniedOf(nats, rights, timeoutMs)).map(({ shown }) => shown);
}
