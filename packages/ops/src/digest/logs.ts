import { readUpTo } from '@agent-cpr/files';
import { sendRequest } from '@agent-cpr/http';
import { checkShape, formatDuration, MeshError, parseJson } from '@agent-cpr/protocol';
import * as z from 'zod';
import { readToken, type OpsSettings } from '../core/settings.ts';
import type { Collected, Found, OpsContext, Source } from '../core/types.ts';
import { authorities, causeOf } from './http.ts';

type Logs = NonNullable<OpsSettings['digest']['logs']>;

/** Graylog gives no sign that it has cut the list, so a full one may have more. */
const GROUPS_MAX = 1000;
const ANSWER_BYTES_MAX = 4 * 1024 * 1024;
const NEXT_STEPS: Record<number, string> = {
  400: 'Check digest.logs.query.',
  401: 'The token is wrong or has expired. Make a new one.',
  403: "Let the token's user read the streams.",
};

const tableSchema = z.object({
  schema: z.array(z.object({ column_type: z.string() })),
  datarows: z.array(z.array(z.unknown())),
});

/** How many messages each source has. */
export function parseCounts(answer: unknown): Map<string, number> {
  const table = checkShape(tableSchema, answer).data;
  const column = (type: string): number => table?.schema.findIndex(({ column_type }) => column_type === type) ?? -1;
  const [group, metric] = [column('grouping'), column('metric')];
  // Graylog writes a dash where a row has no value.
  const rows = table?.datarows.map((row) => [row[group], row[metric]]).filter(([, count]) => count !== '-');
  const counts = checkShape(z.array(z.tuple([z.string(), z.number()])), rows).data;
  if (counts && group >= 0 && metric >= 0) return new Map(counts);
  throw new MeshError('failed', "The answer is not Graylog's table of counts.", { nextStep: 'Check digest.logs.url.' });
}

async function countBySource(
  { settings, signal }: OpsContext,
  logs: Logs,
  query: string,
): Promise<Map<string, number>> {
  const url = new URL(`${logs.url.replace(/(\/api)?\/?$/, '')}/api/search/aggregate`);
  const body = JSON.stringify({
    query,
    streams: logs.streams.length > 0 ? logs.streams : undefined,
    timerange: { type: 'relative', range: Math.round(logs.look_back / 1000) },
    group_by: [{ field: 'source', limit: GROUPS_MAX }],
    metrics: [{ function: 'count', sort: 'desc' }],
  });
  const auth = `${await readToken(settings, logs.token_file)}:token`;
  const headers = { accept: 'application/json', 'content-type': 'application/json', 'x-requested-by': 'agent-cpr' };
  const ca = await authorities(settings, logs.ca_file);
  const answer = await sendRequest(url, { auth, headers, body, ca, signal }).catch((error: unknown) => {
    throw new MeshError('failed', `No answer from Graylog at ${url.host} (${causeOf(error)}).`);
  });
  const { statusCode: status = 0 } = answer;
  if (status !== 200) {
    answer.destroy();
    throw new MeshError('failed', `Graylog answered ${status}.`, {
      nextStep: NEXT_STEPS[status] ?? 'Check digest.logs.url, and that it is Graylog 5.1 or later.',
    });
  }
  const bytes = await readUpTo(answer, ANSWER_BYTES_MAX);
  if (!bytes) throw new MeshError('failed', "Graylog's answer is over 4 MiB.");
  return parseCounts(parseJson(bytes.toString()));
}

function triageLogs(errors: Map<string, number>, all: Map<string, number>, logs: Logs): Collected {
  const period = formatDuration(logs.look_back);
  if (all.size === 0)
    throw new MeshError('failed', `Graylog has no message at all from the last ${period}.`, {
      nextStep: "Check its inputs, and that the token's user may read a stream.",
    });
  const noisy = [...errors].flatMap(([subject, count]): Found[] => {
    const message = `It logged over ${logs.errors_max} errors in ${period}.`;
    return count > logs.errors_max
      ? [{ rule: 'log-errors', subject, severity: 'warning', message, scope: 'errors' }]
      : [];
  });
  const heard = new Set([...all.keys()].map((source) => source.toLowerCase()));
  const silent = logs.expect.flatMap((subject): Found[] => {
    const message = `It logged nothing in ${period}.`;
    const isHeard = heard.has(subject.toLowerCase());
    return isHeard ? [] : [{ rule: 'log-silent', subject, severity: 'warning', message, scope: 'silence' }];
  });
  const isCut = { errors: noisy.length >= GROUPS_MAX, silence: silent.length > 0 && all.size >= GROUPS_MAX };
  const message = `Only the first ${GROUPS_MAX} sources were counted. Narrow digest.logs.streams.`;
  return {
    found: [...noisy, ...(isCut.silence ? [] : silent)],
    failures: Object.entries(isCut).flatMap(([scope, isSo]) => (isSo ? { scope, message } : [])),
  };
}

export const logsSource: Source = {
  name: 'logs',
  isConfigured: ({ settings }) => settings.digest.logs !== undefined,
  async collect(context) {
    const { logs } = context.settings.digest;
    if (!logs) return { found: [] };
    return triageLogs(await countBySource(context, logs, logs.query), await countBySource(context, logs, '*'), logs);
  },
};
