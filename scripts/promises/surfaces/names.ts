import { mock } from 'node:test';
import { jobSubjects, opsSubjects } from '@agent-cpr/calls';
import type { Client } from '@agent-cpr/client';
import * as protocol from '@agent-cpr/protocol';
import { Registry } from 'prom-client';
import { STATUS } from '../../../packages/teams/src/a2a/failure.ts';
import { Metrics } from '../../../services/web/src/metrics/metrics.ts';
import { catalog, leaf, literal, type Shape } from '../shapes/shape.ts';

type Subject = string | ((first: string, second: string) => string);

/** The compiler asks for each code that is added to the type. */
const LOCAL_CODES: Record<protocol.LocalCode, true> = {
  usage: true,
  config: true,
  foreign_reply: true,
  skipped: true,
  no_server: true,
  no_daemon: true,
  timeout: true,
  no_host: true,
  host_key: true,
  no_login: true,
  no_program: true,
};

export function subjects(): Shape {
  const tables: Record<string, Subject>[] = [protocol.subjects, protocol.teamSubjects, jobSubjects, opsSubjects];
  const all = tables.flatMap((table) =>
    Object.values(table).map((one) => (typeof one === 'string' ? one : one('<1>', '<2>'))),
  );
  return catalog([...all, protocol.PUBLIC_REPLY_PREFIX].map((subject) => [subject, leaf('subject')]));
}

export function exitStatuses(): Shape {
  const codes = [...protocol.REPLY_CODES, ...(Object.keys(LOCAL_CODES) as protocol.LocalCode[])];
  const statuses: [string, number][] = [
    ['cpr when done', protocol.EXIT.done],
    ...codes.map((code): [string, number] => [`cpr after ${code}`, protocol.exitStatusOf(code)]),
    ...Object.entries(STATUS).map(([ending, status]): [string, number] => [`a2a ${ending}`, status]),
  ];
  return catalog(statuses.map(([ending, status]) => [ending, leaf(literal(status))]));
}

/** With their types and labels, which a scrape shows only while there is a series. */
export function metrics(): Shape {
  const register = mock.method(Registry.prototype, 'registerMetric');
  new Metrics({} as Client).stop();
  const registered = register.mock.calls.map(
    (call) => call.arguments[0] as unknown as { name: string; type: string; labelNames: string[] },
  );
  register.mock.restore();
  return catalog(
    registered.map(({ name, type, labelNames }) => [
      name,
      { types: [type], children: Object.fromEntries(labelNames.map((label) => [label, leaf('label')])) },
    ]),
  );
}
