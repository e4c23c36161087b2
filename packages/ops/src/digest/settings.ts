import { fields } from '@agent-cpr/config';
import { isRepoName } from '@agent-cpr/forge';
import { formatDuration } from '@agent-cpr/protocol';
import * as z from 'zod';
import { HOST_RULES } from './host-rules.ts';

const MINUTE_MS = 60_000;
const DAY_MS = 86_400_000;
const ENDPOINTS_MAX = 200;
const SCRIPTS_MAX = 50;
const { commandLine, duration, httpUrl, list, named, oneOf, section, text, wholeNumber } = fields;

const SKIPPABLE_SOURCES: string[] = [
  'fact-age',
  ...HOST_RULES.map(({ source }) => source),
  'proxmox',
  'logs',
  'edge',
  'ci',
  'kubescape-summary',
  'jobs',
  'gateways',
];

const percent = z.preprocess(
  (typed) => (typeof typed === 'string' ? typed.replace(/%$/, '') : typed),
  wholeNumber(1, 100),
);
const timeout = (mostMs: number): z.ZodType<number> =>
  duration(100).refine((ms) => ms <= mostMs, `must be at most ${formatDuration(mostMs)}`);

const disks = section({ warning: percent.default(85), critical: percent.default(95) }).refine(
  ({ warning, critical }) => warning <= critical,
  'must have a warning that is no higher than critical',
);

const logs = section({
  url: httpUrl,
  token_file: text,
  ca_file: text.optional(),
  query: text.default('level:[0 TO 3]'),
  streams: list(text).default([]),
  look_back: duration(MINUTE_MS).default(DAY_MS),
  errors_max: wholeNumber(0, 1_000_000_000).default(100),
  /** Sources that must have logged something. */
  expect: list(text).default([]),
});

const isTlsUrl = (typed: string): boolean => /^tls:\/\//i.test(typed) && URL.canParse(typed) && !!new URL(typed).port;
const endpoint = text.refine(
  (typed) => httpUrl.safeParse(typed).success || isTlsUrl(typed),
  'must be a URL that starts with http:// or https://, or tls://HOST:PORT',
);

const edge = section({
  endpoints: list(endpoint)
    .refine((all) => all.length <= ENDPOINTS_MAX, `must be at most ${ENDPOINTS_MAX}`)
    .default([]),
  ca_file: text.optional(),
  /** Besides those below 400. */
  ok_statuses: list(wholeNumber(400, 599)).default([401, 403]),
  certificate_warning: duration().default(21 * DAY_MS),
  certificate_critical: duration().default(7 * DAY_MS),
  timeout: timeout(50_000).default(10_000),
});

const scripts = named(
  text.refine((name) => /^[\w-]{1,50}$/.test(name), 'must be 1 to 50 of A-Z a-z 0-9 _ -'),
  section({
    command: commandLine,
    timeout: timeout(10 * MINUTE_MS).default(MINUTE_MS),
    env: named(
      text.refine((name) => /^[a-z_]\w*$/i.test(name), 'must be the name of a variable'),
      text,
    ).default({}),
  }),
).refine((all) => Object.keys(all).length <= SCRIPTS_MAX, `must be at most ${SCRIPTS_MAX}`);

export const digestSections = {
  digest: section({
    skip: list(oneOf(SKIPPABLE_SOURCES)).default([]),
    /** Subjects, in which * stands for any text. */
    ignore: list(text).default([]),
    disks: disks.prefault({}),
    logs: logs.optional(),
    edge: edge.prefault({}),
    ci: section({
      repos: list(text.refine(isRepoName, 'must be OWNER/NAME')).default([]),
    }).prefault({}),
    kubescape: section({ max_age: duration(MINUTE_MS).optional() }).prefault({}),
    jobs: section({ late_after: duration(MINUTE_MS).default(15 * MINUTE_MS) }).prefault({}),
    gateways: section({ expect: list(text).default([]) }).prefault({}),
    scripts: scripts.default({}),
  }).prefault({}),
};
