import { JOB_LIMITS, jobSchema, type Job, type Origin } from '@agent-cpr/calls';
import { isRecord } from '@agent-cpr/protocol';
import { secretsInText } from '@agent-cpr/redact';
import { jobFaults } from '../faults.ts';
import { isBuiltInTarget } from '../placement.ts';
import type { Home } from './home.ts';
import { textOf, textsOf, type HermesJob } from './records.ts';

/** The fields that are carried over, and those that only record what Hermes has done. */
const KNOWN_FIELDS =
  /^(id|name|prompt|skills?|model|provider|base_url|script|no_agent|context_from|schedule(_display)?|repeat|enabled(_toolsets)?|state|deliver|origin|workdir|paused_reason|last_\w+|\w+_(at|claim|snapshot))$/;

export interface Setting {
  host: string;
  home: Pick<Home, 'path' | 'timezone' | 'secrets'>;
  nowMs: number;
}

type Note = (sentence: string) => void;

/** The job without its `context_from`, or why it is left out. */
export function convertJob(source: HermesJob, setting: Setting): { job: Job; notes: string[] } | { leftOut: string } {
  const { host, home, nowMs } = setting;
  const notes: string[] = [];
  const note: Note = (sentence) => void notes.push(sentence);
  const { times, completed } = isRecord(source.repeat) ? source.repeat : {};
  const [runs, runsDone] = [Number(textOf(times)), Number(textOf(completed)) || 0];
  const runsLeft = runs > 0 ? runs - runsDone : undefined;
  if (source.state === 'completed' || (runsLeft ?? 1) <= 0) return { leftOut: 'It has finished its runs.' };
  const schedule = isRecord(source.schedule) ? source.schedule : {};
  const scheduleText = scheduleTextOf(schedule);
  if (!scheduleText) return { leftOut: 'Its schedule is not one of the kinds once, interval and cron.' };
  const script = textOf(source.script);
  const origin = originOf(source.origin, host);
  const json = JSON.stringify({
    schedule: scheduleText,
    timezone: home.timezone,
    host,
    hermes_home: home.path,
    ...(script && { script, script_style: 'hermes' }),
    ...(source.no_agent ? {} : agentFields(source, note)),
    workdir: textOf(source.workdir),
    deliver: targetsOf(source.deliver, origin, note),
    origin,
    repeat: schedule.kind === 'once' ? undefined : runsLeft,
    paused: source.enabled === false || source.state === 'paused' || undefined,
  } satisfies Record<string, unknown>);
  const { data: job, error } = jobSchema.safeParse(JSON.parse(json));
  if (!job) return { leftOut: `Its ${error.issues.map(({ path }) => path.join('.')).join(' and ')} is out of range.` };
  if (Buffer.byteLength(json) > JOB_LIMITS.jobBytes)
    return { leftOut: `It is over ${JOB_LIMITS.jobBytes / 1024} KiB.` };
  const faults = jobFaults(job, nowMs);
  if (faults.length > 0) return { leftOut: faults.join(' ') };
  if (home.secrets.some((secret) => job.prompt?.includes(secret)))
    return { leftOut: "Its prompt holds one of the home's secrets, and jobs are stored and shown. Take it out." };
  if (secretsInText(job.prompt ?? '').length > 0)
    note('its prompt seems to hold a secret, and jobs are stored and shown.');
  const unknown = Object.keys(source).filter((key) => !KNOWN_FIELDS.test(key) && isSet(source[key]));
  if (unknown.length > 0) note(`these fields are not carried over: ${unknown.join(', ').slice(0, 200)}.`);
  return { job, notes };
}

function isSet(value: unknown): boolean {
  return typeof value === 'object' ? Object.keys(value ?? {}).length > 0 : Boolean(value);
}

function scheduleTextOf({ kind, run_at: runAt, minutes, expr }: Record<string, unknown>): string | undefined {
  if (kind === 'interval') return textOf(minutes)?.replace(/.+/, 'every $&m');
  return kind === 'once' ? textOf(runAt) : kind === 'cron' ? textOf(expr) : undefined;
}

function agentFields(source: HermesJob, note: Note): Job {
  const skills = textsOf(source.skills ?? source.skill);
  const allowed = textsOf(source.enabled_toolsets);
  const toolsets = allowed.filter((toolset) => toolset.toLowerCase() !== 'cronjob');
  if (toolsets.length < allowed.length) note('its cronjob toolset is dropped, because a run may not change jobs.');
  if (textOf(source.base_url))
    note(
      "its base_url is not carried over, so it will use its provider's own address. Set up a provider in the home for that one.",
    );
  let prompt = textOf(source.prompt);
  if (!prompt && (skills.length > 0 || textOf(source.script))) {
    prompt = skills.length > 0 ? 'Follow the instructions of your skills.' : "Report on the script's output.";
    note(`it has no prompt, so it gets this one: ${prompt}`);
  }
  return {
    prompt,
    agent: prompt ? 'hermes' : undefined,
    model: textOf(source.model),
    provider: textOf(source.provider),
    skills: skills.length > 0 ? skills : undefined,
    toolsets: allowed.length > 0 ? toolsets : undefined,
  };
}

function originOf(origin: unknown, agent: string): Origin | undefined {
  if (!isRecord(origin)) return undefined;
  const [platform, chat] = [textOf(origin.platform)?.toLowerCase(), textOf(origin.chat_id)];
  return platform && chat ? { agent, platform, chat, thread: textOf(origin.thread_id) } : undefined;
}

function targetsOf(deliver: unknown, origin: Origin | undefined, note: Note): string[] {
  const targets = textsOf(textsOf(deliver).flatMap((text) => text.split(','))).flatMap((typed) => {
    const target = typed.replace(/^[^:]+/, (platform) => platform.toLowerCase());
    // Hermes sends a bare platform to the job's own chat, when that is on the same platform.
    if (target === origin?.platform) return 'origin';
    if (target === 'origin' && !origin)
      note('it delivers to origin but has none, where Hermes picks a home channel. Add that platform to deliver.');
    else if (isBuiltInTarget(target)) return target;
    else note(`it cannot deliver to ${target.split(':', 1).join('').slice(0, 64)}. Give it another target.`);
    return [];
  });
  return targets.length > 0 ? [...new Set(targets)] : ['local'];
}
