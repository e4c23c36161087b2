import { deniedOf, deniedToStrangers, newInbox, type Right as PlainRight } from '@agent-cpr/bus';
import type { NatsSettings } from '@agent-cpr/config';
import { PUBLIC_REPLY_PREFIX, subjects } from '@agent-cpr/protocol';
import { DOCTOR, type LoginFacts, type ServerFacts } from '../facts.ts';

interface Right extends PlainRight {
  /** How it is written in the report. */
  shown: string;
}

/** A daemon passes over an empty message that has no reply subject. */
const NO_REQUEST = '';

const plainRequest = (name: string): Right => ({
  subject: subjects.recovery(name),
  shown: subjects.recovery('NAME'),
  body: NO_REQUEST,
});

const provenRequest = (name: string, sender: string): Right => ({
  subject: subjects.recoveryFrom(name, sender),
  shown: subjects.recoveryFrom('NAME', 'SENDER'),
  body: NO_REQUEST,
});

export async function strangersRights(
  url: string,
  name: string,
  nats: NatsSettings,
  timeoutMs: number,
): Promise<NonNullable<ServerFacts['stranger']['value']>> {
  const [plain, ...proven] = [plainRequest(name), provenRequest(name, DOCTOR), provenRequest(name, 'operator')];
  const denied = await deniedToStrangers(url, nats, [plain, ...proven], { label: DOCTOR, timeoutMs });
  return { asSender: proven.some((right) => !denied.includes(right)), onPlain: !denied.includes(plain) };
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
          sender ? provenRequest(name, sender) : plainRequest(name),
          { subject: newInbox(inbox), shown: `${sender ? subjects.inbox('SENDER') : inbox}.>` },
          { subject: subjects.beat('*'), shown: subjects.beat('*') },
        ];
  return (await deniedOf(nats, rights, { label: DOCTOR, timeoutMs })).map(({ shown }) => shown);
}
