import { randomUUID } from 'node:crypto';
import { messageOf } from '@agent-cpr/protocol';
import { BUS_LIMITS } from '../bus/limits.ts';
import type { BusMessage } from '../bus/rows.ts';
import type { RecvParams } from '../bus/wire.ts';
import type { Ask } from './bus-client.ts';
import { Failure, STATUS } from './failure.ts';
import type { Given } from './given.ts';
import { jsonText, lines, messageLines } from './print.ts';
import { STDOUT, warn, write } from './stdio.ts';

const RENEW_EVERY_MS = BUS_LIMITS.leaseMs / 3;

/** Asks until the answer will do or the time is up, since the worker holds a request for some seconds only. */
async function holdFor<Answer>(
  waitS: number,
  askOnce: (waitMs: number) => Promise<Answer>,
  willDo: (answer: Answer) => boolean,
): Promise<Answer> {
  const deadlineMs = performance.now() + waitS * 1000;
  for (;;) {
    const answer = await askOnce(Math.max(0, Math.min(Math.ceil(deadlineMs - performance.now()), BUS_LIMITS.holdMs)));
    if (willDo(answer) || performance.now() >= deadlineMs) return answer;
  }
}

/** Prints first and confirms after, so that a reader who dies in between gets the messages again. */
export async function receive(ask: Ask, given: Given): Promise<undefined> {
  const params: RecvParams = {
    as: given.required('as'),
    reader: randomUUID(),
    limit: given.number('limit'),
    since: given.number('since'),
    all: given.has('all'),
    include_self: given.has('include-self'),
    peek: given.has('peek'),
    priority_min: given.number('priority-min'),
  };
  const { as, reader } = params;
  let page = await holdFor(
    given.number('wait') ?? 0,
    (wait_ms) => ask('recv', { ...params, wait_ms }),
    ({ items }) => items.length > 0,
  );
  const messages = [...page.items];
  while (page.next) {
    page = await ask('recv', { ...params, cursor: page.next });
    messages.push(...page.items);
    if (!params.peek) await ask('renew', { reader });
  }
  const text = given.has('json') ? jsonText(messages) : lines(messageLines(messages));
  if (params.peek || messages.length === 0) await write(STDOUT, text);
  else {
    await printLent(ask, reader, text);
    await confirm(ask, { as, reader }, messages);
  }
}

async function printLent(ask: Ask, reader: string, text: string): Promise<void> {
  const printed = write(STDOUT, text).then(() => true);
  // Failures are dealt with below, but one may come while a renewal is awaited.
  printed.catch(() => undefined);
  const pause = (): Promise<boolean> => new Promise((resolve) => setTimeout(resolve, RENEW_EVERY_MS, false));
  try {
    while (!(await Promise.race([printed, pause()]))) await ask('renew', { reader }).catch(() => undefined);
  } catch (error) {
    await ask('give-back', { reader }).catch(() => undefined);
    throw new Failure(`${messageOf(error)} — the messages stay unread`);
  }
}

/** The messages have been delivered, so a failure here is no failure of the command. */
async function confirm(ask: Ask, who: { as: string; reader: string }, messages: BusMessage[]): Promise<void> {
  try {
    await ask('confirm', { ...who, ids: messages.map(({ id }) => id) });
  } catch (error) {
    await warn('a2a', `warning: these messages were not marked read, and will come again: ${messageOf(error)}`);
  }
}

export async function waitForUnread(ask: Ask, given: Given): Promise<string> {
  const [count, timeoutS] = [given.number('count') ?? 1, given.number('timeout') ?? 60];
  const { unread } = await holdFor(
    timeoutS,
    (wait_ms) => ask('wait', { as: given.required('as'), count, since: given.number('since'), wait_ms }),
    (answer) => answer.unread >= count,
  );
  if (unread < count) throw new Failure(`timeout: only ${unread} unread (wanted ${count})`, STATUS.timedOut);
  return `ok: ${unread} unread\n`;
}
