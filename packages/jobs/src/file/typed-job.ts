import { issueWords, JOB_LIMITS, jobSchema, type Job } from '@agent-cpr/calls';
import { fields, normalKey } from '@agent-cpr/config';
import { isRecord } from '@agent-cpr/protocol';
import * as z from 'zod';
import { faultsByKey } from '../faults.ts';
import { isBuiltInTarget } from '../placement.ts';
import { commonFields } from './typed-fields.ts';
import { typedTeam } from './typed-team.ts';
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
    for (const issue of error?.issues ?? []) refuse(issue.path, issueWords(issue));
    for (const { key, within = [], message } of job ? faultsByKey(job) : [])
      refuse(key ? [key, ...within] : [], message);
    if (Buffer.byteLength(json) > JOB_LIMITS.jobBytes)
      refuse([], `It is over ${JOB_LIMITS.jobBytes / 1024} KiB. Move its script or prompt into a file`);
    return job ?? z.NEVER;
  });
}

function typedFields(): Record<keyof Job, z.ZodType> {
  const { list, oneOf, section, text, wholeNumber, yesOrNo } = fields;
  const stored = jobSchema.shape;
  const common = commonFields();
  const { word, name, length, variable, dollars, agent } = common;
  return {
    schedule: word,
    timezone: word,
    host: name,
    script: text,
    prompt: text,
    agent,
    model: word,
    provider: word,
    skills: list(word),
    toolsets: list(word),
    workdir: text,
    env: z.preprocess(
      variablesOf,
      fields.named(variable, z.string('must be one value, as in NAME: value or NAME=value')),
    ),
    hermes_home: text,
    script_style: oneOf(stored.script_style.unwrap().options),
    after: list(name),
    after_timeout: length,
    max_age: length,
    context_from: list(name),
    deliver: list(word.transform(targetOf)),
    origin: section({ agent: name, platform: word.toLowerCase(), chat: word, thread: word.optional() }),
    overlap: oneOf(stored.overlap.unwrap().options),
    catch_up: oneOf(stored.catch_up.unwrap().options),
    timeout: length,
    retries: wholeNumber(0, JOB_LIMITS.retries),
    repeat: wholeNumber(0, 1_000_000),
    run_as: word.refine((user) => stored.run_as.safeParse(user).success, "must be a user's name"),
    identity: name,
    budget: section({ usd_per_day: dollars }),
    team: typedTeam(common),
    paused: yesOrNo,
  };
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
