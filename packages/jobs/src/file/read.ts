import { JOB_LIMITS, type Job, type Jobs } from '@agent-cpr/calls';
import { fields, fillVariables, parseYamlFile, type Variables } from '@agent-cpr/config';
import { isName, isRecord, MeshError, NAME_RULE, nameSchema } from '@agent-cpr/protocol';
import { secretsInVariables } from '@agent-cpr/redact';
import * as z from 'zod';
import { typedJobSchema } from './typed-job.ts';
import { mapFields, mapFillable, mapTexts } from './values.ts';

export const JOB_FILE_BYTES_MAX = 16 * 1024 * 1024;
const WARNINGS_MAX = 20;

/** Lines that YAML reads without complaint, but seldom as they were meant. */
const TRAPS: [RegExp, string][] = [
  [
    /^\s+(prompt|script|task): +[^\s"'|>#][^#]* #\S/i,
    'YAML drops the text from # on. Put the value in quotes to keep it.',
  ],
  [
    /^\s+(prompt|script|task|setup|test): +[!&]/i,
    'YAML drops a first word that starts with ! or &. Put the value in quotes to keep it.',
  ],
  [/^\s+workdir: +~\s*$/i, 'YAML reads a bare ~ as no value. Write "~" for the home folder.'],
];

export interface JobFile {
  jobs: Jobs;
  warnings: string[];
}

/** Reads YAML or JSON. It throws a MeshError that names each fault with its line. */
export function readJobFile(path: string, text: string, env: Variables = process.env): JobFile {
  if (Buffer.byteLength(text) > JOB_FILE_BYTES_MAX)
    throw new MeshError('config', `${path} is over ${JOB_FILE_BYTES_MAX / 2 ** 20} MiB, the most that is read.`, {
      nextStep: 'Split it into several files.',
    });
  const source = text.replace(/^\ufeff/, '');
  const options = { manual: 'docs/jobs.md (for a team, docs/teams.md)', aliasesMax: JOB_LIMITS.jobs };
  const { jobs } = parseYamlFile(path, source, fileSchema(env), undefined, options).value;
  const warnings = [
    ...(Object.keys(jobs).length === 0 ? [`${path} has no jobs.`] : []),
    ...source
      .split(/\r\n?|\n/)
      .flatMap((line, index) =>
        TRAPS.filter(([pattern]) => pattern.test(line)).map(([, why]) => `${path}:${index + 1}: ${why}`),
      ),
    ...Object.entries(jobs)
      .filter(([, job]) => job.env && secretsInVariables(job.env).length > 0)
      .map(
        ([name]) =>
          `${name}: its env seems to hold a secret, and env is stored and shown. Read it from a file instead.`,
      ),
  ];
  return { jobs, warnings: warnings.slice(0, WARNINGS_MAX) };
}

/** Reads flags or a tool's arguments as a job file's fields are read, but fills in no ${VAR}. */
export function parseJob(name: string, typed: Record<string, unknown>): Job {
  const refuse = (message: string): MeshError =>
    new MeshError('usage', message, { nextStep: 'Correct that, and try again. docs/jobs.md lists every field.' });
  if (!isName(name) || name === '__proto__') throw refuse(`A job's name is ${NAME_RULE}.`);
  const given = Object.fromEntries(Object.entries(typed).filter(([, value]) => value !== undefined));
  const { data: job, error } = typedJobSchema().safeParse(mapTexts(given, (text) => text));
  if (job) return job;
  const faults = error.issues.slice(0, WARNINGS_MAX).map(({ path, message }) => {
    const subject = path.join('.').slice(0, 120) || 'the job';
    return `${name}: ${subject} ${message.replace(/[^?.]$/, '$&.')}`;
  });
  throw refuse(faults.join('\n'));
}

function fileSchema(env: Variables): z.ZodType<{ jobs: Jobs }> {
  const job = z.preprocess((typed, context) => withVariables(typed, env, context), typedJobSchema());
  const jobs = z.preprocess(
    (typed, context) => {
      const message = blockFault(typed);
      if (message) context.addIssue({ code: 'custom', message });
      return typed ?? {};
    },
    fields.named(nameSchema, job),
  );
  return z.preprocess((typed, context) => {
    // Keys that start with x- are there to hold anchors.
    const entries = Object.entries(isRecord(typed) ? typed : {}).filter(([key]) => !/^x-/i.test(key));
    const block = entries.find(([key]) => fields.normalKey(key) === 'jobs');
    if (!block)
      context.addIssue({
        code: 'custom',
        message: 'has no jobs block. Start it with the line `jobs:`, and indent each job under it',
      });
    return Object.fromEntries(Array.isArray(block?.[1]) ? [block] : entries);
  }, fields.section({ jobs }));
}

function blockFault(typed: unknown): string | undefined {
  if (Array.isArray(typed) && typed.some((job) => isRecord(job) && isRecord(job.schedule)))
    return "looks like Hermes' own list. Read it with `cpr cron import`";
  if (Array.isArray(typed)) return 'must be a block, not a list. Write each job as `NAME:` with its fields under it';
  if (!isRecord(typed)) return undefined;
  if (Object.hasOwn(typed, '__proto__')) return 'has a job named __proto__. Choose another name';
  return Object.keys(typed).length > JOB_LIMITS.jobs
    ? `has over ${JOB_LIMITS.jobs} jobs, the most in a mesh`
    : undefined;
}

function withVariables(typed: unknown, env: Variables, context: z.RefinementCtx): unknown {
  if (!isRecord(typed)) return typed;
  return mapFields(typed, (value, key) => {
    const valueOf = (name: string, fallback: string | undefined): string => {
      const found = (Object.hasOwn(env, name) && env[name]) || fallback;
      const message = `uses \${${name}}, which is not set. Export it, or write $\${${name}} to keep the text`;
      if (found === undefined) context.addIssue({ code: 'custom', path: [key], message });
      return found ?? '';
    };
    return mapFillable(key, value, (text) => fillVariables(text, valueOf));
  });
}
