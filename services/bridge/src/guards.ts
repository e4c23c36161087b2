import { REASON_CHARS_MAX, TASK_LIMITS, turnResultSchema, type Task } from '@agent-cpr/calls';
import type { OutboundGuard } from '@agent-cpr/peers';
import type { Redactor } from '@agent-cpr/redact';
import type { Outcome } from './backend.ts';

const CUT_NOTICE = '\n[The rest was cut off.]';
const outcomeSchema = turnResultSchema.omit({ task: true, token: true, flags: true });

export interface Guards extends OutboundGuard {
  /** For short texts of the bridge's own, such as errors. */
  redactor: Redactor;
}

/** What may leave of a turn. `withheld` names a private file, so it is for the owner alone. */
export interface Release {
  outcome: Outcome;
  flags: string[];
  withheld?: string;
}

/** The one way out for what an agent says. */
export async function release(guard: OutboundGuard, task: Task, outcome: Outcome): Promise<Release> {
  const { state, answer, artifacts, reason, labels } = outcome;
  if (state === 'not_started') return { outcome: { state }, flags: [] };
  if (task.kind === 'answer' || task.expected_action === 'acknowledge') {
    const isTaken = state === 'completed' || state === 'input-required';
    return { outcome: isTaken ? { state: 'completed' } : { state, reason: `The turn ended as ${state}.` }, flags: [] };
  }

  const hasNotes = reason !== undefined || labels !== undefined;
  const notes = hasNotes ? [{ text: reason ?? '' }, { data: labels }] : undefined;
  const {
    text,
    parts = [],
    flags,
    withheld,
    ...safe
  } = await guard.check({ text: answer ?? '', artifacts, parts: notes });
  if (withheld !== undefined) return { outcome: { state: 'failed', reason: text }, flags, withheld };
  const checked = outcomeSchema.safeParse({
    state,
    answer: answer === undefined ? undefined : cut(text, TASK_LIMITS.textChars),
    artifacts: safe.artifacts,
    reason: reason === undefined ? undefined : cut(parts[0]?.text ?? '', REASON_CHARS_MAX),
    labels: parts[1]?.data,
  }).data;
  if (checked && Buffer.byteLength(JSON.stringify(checked)) <= TASK_LIMITS.messageBytes)
    return { outcome: checked, flags };
  const limit = `${TASK_LIMITS.messageBytes / 1024} KiB in all, and ${TASK_LIMITS.parts} artifacts`;
  return { outcome: { state: 'failed', reason: `The answer was too large. The limits are ${limit}.` }, flags };
}

/** After the guards, so that a cut never splits a secret. */
function cut(text: string, charsMax: number): string {
  if (text.length <= charsMax) return text;
  return text.slice(0, charsMax - CUT_NOTICE.length).replace(/[\ud800-\udbff]$/, '') + CUT_NOTICE;
}
