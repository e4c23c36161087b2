import { REASON_CHARS_MAX, TEAM_LIMITS, type TeamSession } from '@agent-cpr/calls';
import type { Redactor } from '@agent-cpr/redact';
import type { Conclusion } from '@agent-cpr/teams';

const LINE_CHARS_MAX = 300;

export function addConclusion(session: TeamSession, { notes, tests, ...rest }: Conclusion): void {
  Object.assign(session, rest, { tests: tests ?? session.tests, notes: [...session.notes, ...notes] });
}

/** A copy that may leave this worker: redacted, and then cut to what the orchestrator accepts. */
export function presentable(session: TeamSession, redactor: Redactor): TeamSession {
  const text = (raw: string, charsMax = REASON_CHARS_MAX): string => redactor.text(raw).slice(0, charsMax);
  const lines = (all: string[]): string[] => all.slice(0, TEAM_LIMITS.listed).map((one) => text(one, LINE_CHARS_MAX));
  const { members, cli_fault, tests, work, notes, reason } = session;
  return {
    ...session,
    members: members.map((member) => ({ ...member, reason: member.reason && text(member.reason) })),
    cli_fault: cli_fault && { ...cli_fault, reason: text(cli_fault.reason) },
    commit_lines: lines(session.commit_lines),
    false_claims: lines(session.false_claims),
    deleted_files: lines(session.deleted_files),
    tests: tests && { ...tests, command: tests.command && text(tests.command) },
    work: work && { ...work, where: text(work.where), fault: work.fault && text(work.fault) },
    notes: notes.slice(-TEAM_LIMITS.listed).map((note) => text(note)),
    reason: reason && text(reason),
  };
}
