import { jobChangeSchema, jobSchema, originSchema, type Job, type Origin } from '@agent-cpr/calls';
import { refuseInsideRun } from '@agent-cpr/client';
import type { Config } from '@agent-cpr/config';
import { latestChat } from '@agent-cpr/hermes';
import { parseJob } from '@agent-cpr/jobs';
import { MeshError } from '@agent-cpr/protocol';
import * as z from 'zod';
import { jobArgument, type Tool } from './tool.ts';

const { shape } = jobSchema;
const chatId = z.union([z.string().min(1).max(200), z.int()]);

const fields = jobSchema.omit({ origin: true }).extend({
  schedule: shape.schedule.describe('"every 5m", a cron line, "in 30m" (once) or an ISO time (once).'),
  timezone: shape.timezone.describe("The user's zone, such as Europe/Berlin. Without it, times of day are UTC."),
  prompt: shape.prompt.describe('Runs in a fresh session that knows nothing of this chat, so say everything.'),
  script: shape.script.describe('For the shell. Alone, its output is delivered as it is; else it joins the prompt.'),
  deliver: shape.deliver.describe('origin (the chat; the default for a new job that has one), local, or a target.'),
  after: shape.after.describe('Jobs that must have succeeded first.'),
  context_from: shape.context_from.describe('Jobs whose latest output joins the prompt.'),
  timeout: shape.timeout.describe('How long a run may take, such as 10m.'),
  team: shape.team.describe('In place of a script or a prompt: agents that harden git repositories. Give it whole.'),
  repeat: shape.repeat.describe('How many runs in all; 0 is for ever.'),
});

const input = z.strictObject({
  job: jobArgument,
  ...fields.shape,
  origin: z
    .strictObject({ platform: originSchema.shape.platform, chat: chatId, thread: chatId.optional() })
    .optional()
    .describe('The chat that asked. Name it if you know it; otherwise your most recently active chat is taken.'),
  unset: z.array(fields.keyof()).optional().describe('Fields to take out of an existing job.'),
});

export const saveJobTool: Tool<typeof input> = {
  name: 'cron-save',
  description:
    'Create a scheduled job, or edit the one of that name: the fields given replace its own, and the others stay. Tell the user the in_words, next_times and origin that come back.',
  hints: { readOnlyHint: false, destructiveHint: true, idempotentHint: true },
  input,
  output: {
    job: z.string(),
    change: z.enum(['added', 'changed', 'unchanged']),
    fields: jobChangeSchema.shape.fields,
    in_words: z.string(),
    next_times: z.array(z.string()),
    origin: originSchema.nullable(),
    deliver: z.array(z.string()),
    warnings: z.array(z.string()),
  },
  async run({ job: name, origin: named, unset = [], ...given }, { client: { cron }, config, timeoutMs }) {
    refuseInsideRun();
    const old = (await cron.show(name, { timeoutMs }).catch(undefinedIfMissing))?.spec;
    // Left out, `paused` keeps what pause and resume have set, also if that changes meanwhile.
    const dropped = ['paused', ...unset];
    const kept: Job = Object.fromEntries(Object.entries(old ?? {}).filter(([key]) => !dropped.includes(key)));
    const merged: Job = { ...kept, ...(unset.includes('paused') && { paused: false }), ...given };
    const wantsChat = !old || merged.deliver?.includes('origin');
    const origin = named
      ? originOf(named, config)
      : (old?.origin ?? (wantsChat ? await latestOrigin(config) : undefined));
    const deliver = merged.deliver ?? (!old && origin ? ['origin'] : undefined);
    const job = parseJob(name, { ...merged, ...(origin && { origin }), ...(deliver && { deliver }) });
    const { changes, warnings } = await cron.apply({ [name]: job }, { onlyNew: !old, timeoutMs });
    const { spec, in_words, next_times } = await cron.show(name, { timeoutMs });
    if (!spec.deliver?.length) warnings.push('It is delivered nowhere. Its output is only stored, for cron-output.');
    const { change = 'unchanged', fields: changed = [] } = changes[0] ?? {};
    const echo = { in_words, next_times, origin: spec.origin ?? null, deliver: spec.deliver ?? [], warnings };
    return { value: { ok: true, job: name, change, fields: changed, ...echo }, isError: false };
  },
};

function originOf({ platform, chat, thread }: NonNullable<z.input<typeof input>['origin']>, config: Config): Origin {
  const place = { agent: config.name, platform: platform.toLowerCase(), chat: String(chat) };
  return thread === undefined ? place : { ...place, thread: String(thread) };
}

async function latestOrigin(config: Config): Promise<Origin | undefined> {
  const chat = config.gateway.kind === 'hermes' ? await latestChat(config.gateway.home) : undefined;
  return chat && originOf(chat, config);
}

function undefinedIfMissing(error: unknown): undefined {
  if (error instanceof MeshError && error.code === 'not_found') return undefined;
  throw error;
}
