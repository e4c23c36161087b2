import { createHash } from 'node:crypto';
import { SEVERITIES, type Ack, type OpsFinding } from '@agent-cpr/calls';
import type { Collected, Found } from './types.ts';

const SOURCE_FAILED = 'source-failed';

/** Readable, and the same wherever and whenever it is worked out. */
function findingId(source: string, { rule, subject, key = '' }: Found): string {
  const digest = createHash('sha256')
    .update(JSON.stringify([source, rule, subject, key]))
    .digest('hex');
  return `${rule.replace(/[^\w-]+/g, '-').slice(0, 40)}-${digest.slice(0, 10)}`;
}

const rank = ({ severity }: Pick<Found, 'severity'>): number => SEVERITIES.indexOf(severity);
const compare = (a: string, b: string): number => (a < b ? -1 : a > b ? 1 : 0);

export function inOrder(findings: Iterable<OpsFinding>): OpsFinding[] {
  return [...findings].sort((a, b) => rank(a) - rank(b) || compare(a.subject, b.subject) || compare(a.id, b.id));
}

/** One run of one source. */
export interface SourceRun {
  source: string;
  earlier: readonly OpsFinding[];
  /** The day of this run. */
  today: string;
  redact: (text: string) => string;
}

/** The id comes from the text as it was found, so that a change in what is redacted moves none. */
export function toFindings(all: readonly Found[], { source, earlier, today, redact }: SourceRun): OpsFinding[] {
  const firstSeen = new Map(earlier.map(({ id, first_seen }) => [id, first_seen]));
  const fit = (text: string, chars: number): string => redact(text).slice(0, chars);
  const byId = new Map<string, OpsFinding>();
  for (const found of all) {
    const { rule, subject, severity, message, scope, status, data } = found;
    const id = findingId(source, found);
    const finding: OpsFinding = {
      id,
      rule: rule.slice(0, 64),
      subject: fit(subject, 500),
      severity,
      message: fit(message, 1000),
      source,
      scope: scope?.slice(0, 200),
      status,
      first_seen: firstSeen.get(id) ?? today,
      data:
        data &&
        Object.fromEntries(Object.entries(data).map(([key, value]) => [key.slice(0, 64), value.slice(0, 1000)])),
    };
    const twin = byId.get(id);
    if (!twin || (rank(finding) - rank(twin) || compare(finding.message, twin.message)) < 0) byId.set(id, finding);
  }
  return [...byId.values()];
}

/** What was not looked at is not known to be mended, so its earlier findings stay. A string is the failure of the whole. */
export function settleFindings(outcome: Collected | string, run: SourceRun): OpsFinding[] {
  const { source, earlier } = run;
  const isDown = typeof outcome === 'string';
  const failures = isDown ? [{ scope: undefined, message: outcome, isQuiet: false }] : (outcome.failures ?? []);
  const failed = failures
    .filter(({ isQuiet }) => !isQuiet)
    .map(({ scope, message }): Found => {
      return { rule: SOURCE_FAILED, subject: scope ? `${source}: ${scope}` : source, severity: 'warning', message };
    });
  const unseen = new Set(failures.map(({ scope }) => scope?.slice(0, 200)));
  const kept = earlier.filter(({ rule, scope }) => rule !== SOURCE_FAILED && (isDown || unseen.has(scope)));
  const fresh = toFindings([...(isDown ? [] : outcome.found), ...failed], run);
  return inOrder(new Map([...kept, ...fresh].map((finding) => [finding.id, finding])).values());
}

export function acksInForce(acks: readonly Ack[], nowMs: number): Map<string, Ack> {
  return new Map(acks.filter(({ until }) => Date.parse(until) > nowMs).map((ack) => [ack.id, ack]));
}
