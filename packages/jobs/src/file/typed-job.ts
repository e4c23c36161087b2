import { AGENT_NAMES, JOB_LIMITS, jobSchema, type Job } from '@agent-cpr/calls';
import { fields, normalKey } from '@agent-cpr/config';
import { DURATION_RULE, isRecord, nameSchema, parseDuration } from '@agent-cpr/protocol';
import * as z from 'zod';
import { faultsByKey } from '../faults.ts';
import { isBuiltInTarget } from '../placement.ts';
import { lengthMsOf } from '../schedule/phrases.ts';
import { mapFields } from './values.ts';

/** What other schedulers call our keys. */
const OTHER_NAMES: [RegExp, keyof Job][] = [
  [/^(cron|crontab|every|interval|when|at)$/, 'schedule'],
  [/^(tz|zone)$/, 'timezone'],
  [/^(command|cmd|run|exec|shell)$/, 'script'],
  [/^(cwd|dir|working_dir(ectory)?)$/, 'workdir'],
  [/^(depends_on|needs|requires)$/, 'after'],
  [/^(delivery|deliver_to|notify|to|targets?)$/, 'deliver'],
  [/^(enabled_toolsets|tools)$/, 'toolsets'],
  [/^(enabled|disabled)$/, 'paused'],
  [/^(environment)$/, 'env'],
  [/^(user)$/, 'run_as'],
  [/^(worker)$/, 'host'],
];

const REFUSED_KEYS = new Map([
  ['team', 'is not in this release. Remove it, and give the job a prompt or a script'],
  ['name', "is not a known key. A job's name is the key above its fields"],
  ['no_agent', 'is not needed: a job with a script and no prompt runs no agent. Remove it'],
]);

function refusalOf(key: string): string | undefined {
  const meant = OTHER_NAMES.find(([pattern]) => pattern.test(key))?.[1];
  return meant ? `is not a known key. Did you mean ${meant}?` : REFUSED_KEYS.get(key);
}

/** Reads a job whose values are all text, as they were typed, and refuses one that has a fault. */
export function typedJobSchema(): z.ZodType<Job> {
  const keys = z.preprocess(
    (typed, context) => {
      if (!isRecord(typed)) return typed;
      for (const key of Object.keys(typed)) {
        const message = refusalOf(normalKey(key));
        if (message) context.addIssue({ code: 'custom', path: [key], message });
      }
      return mapFields(typed, (value) => (value === '' ? undefined : value));
    },
    fields.section(z.object(typedFields()).partial().shape),
  );
  return keys.transform((read, context) => {
    const refuse = (path: PropertyKey[], why: string): void =>
      context.addIssue({ code: 'custom', path, message: why.startsWith('must') ? why : `is refused. ${why}` });
    const json = JSON.stringify(read);
    const { data: job, error } = jobSchema.safeParse(JSON.parse(json));
    for (const { path, message } of error?.issues ?? []) refuse(path, message);
    for (const { key, message } of job ? faultsByKey(job) : []) refuse(key ? [key] : [], message);
    if (Buffer.byteLength(json) > JOB_LIMITS.jobBytes)
      refuse([], `It is over ${JOB_LIMITS.jobBytes / 1024} KiB. Move its script or prompt into a file`);
    return job ?? z.NEVER;
  });
}

function typedFields(): Record<keyof Job, z.ZodType> {
  const { list, oneOf, section, text, wholeNumber, yesOrNo } = fields;
  const word = z.string('must be given, as one value').trim().min(1, 'must not be empty');
  const name = word.pipe(nameSchema);
  const length = word.transform(durationOf).refine((typed) => !!parseDuration(typed), `must be ${DURATION_RULE}`);
  const dollars = word.regex(/^\$?\d*\.?\d+(e-\d+)?$/, 'must be a number of dollars, such as 5 or 0.25');
  const [agentName, agentCommand] = [oneOf(AGENT_NAMES), section({ command: text })];
  return {
    schedule: word,
    timezone: word,
    host: name,
    script: text,
    prompt: text,
    agent: z.unknown().transform((typed, context) => {
      const { data, error } = (isRecord(typed) ? agentCommand : agentName).safeParse(typed);
      for (const { path, message } of error?.issues ?? []) context.addIssue({ code: 'custom', path, message });
      return data;
    }),
    model: word,
    provider: word,
    skills: list(word),
    toolsets: list(word),
    workdir: text,
    env: z.preprocess(
      variablesOf,
      fields.named(
        z.string().regex(/^[A-Za-z_]\w*$/, 'must be a name of letters, digits and _'),
        z.string('must be one value, as in NAME: value or NAME=value'),
      ),
    ),
    hermes_home: text,
    script_style: oneOf(['shell', 'hermes']),
    after: list(name),
    after_timeout: length,
    max_age: length,
    context_from: list(name),
    deliver: list(word.transform(targetOf)),
    origin: section({ agent: name, platform: word.toLowerCase(), chat: word, thread: word.optional() }),
    overlap: oneOf(['skip', 'queue', 'replace']),
    catch_up: oneOf(['once', 'skip', 'all']),
    timeout: length,
    retries: wholeNumber(0, 10),
    repeat: wholeNumber(0, 1_000_000),
    run_as: word.refine((user) => jobSchema.shape.run_as.safeParse(user).success, "must be a user's name"),
    identity: name,
    budget: section({ usd_per_day: dollars.transform((typed) => Number(typed.replace('$', ''))) }),
    team: z.never(),
    paused: yesOrNo,
  };
}

/** "10 minutes" and "1h30m" are stored in the one-unit form that every service reads. */
function durationOf(typed: string): string {
  const ms = parseDuration(typed) === undefined ? lengthMsOf(typed.toLowerCase()) : undefined;
  if (ms === undefined) return typed;
  return ms % 60_000 === 0 ? `${ms / 60_000}m` : `${ms / 1000}s`;
}

/** A block, or NAME=value once or in a list. */
function variablesOf(typed: unknown): unknown {
  if (isRecord(typed)) return mapFields(typed, (value) => value ?? '');
  const lines: unknown[] = [typed].flat();
  if (!lines.every((line) => typeof line === 'string')) return typed;
  return Object.fromEntries(lines.map((line) => line.split(/=(.*)/s, 2) as [string, string]));
}

/** A bare "Slack" keeps its capital, since it may be the name of one of the user's own targets. */
function targetOf(typed: string): string {
  const lowered = typed.replace(/^(local|origin|all)$|^\w+:/i, (start) => start.toLowerCase());
  return isBuiltInTarget(lowered) ? lowered : typed;
}
