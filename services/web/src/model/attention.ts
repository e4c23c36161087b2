import type { CronStatus, Finding, FleetAgent, JobSummary, TeamStatus } from '@agent-cpr/client';
import { formatDollars } from '@agent-cpr/protocol';
import type { Attention, FindingRow, Route } from '../api.ts';
import { ORCHESTRATOR_AWAY, SERVER_AWAY } from './source.ts';

export interface Troubles {
  agents: FleetAgent[];
  /** What `jobAttention` gives. */
  jobs: Attention[];
  status: CronStatus | null;
  teams: TeamStatus[];
  findings: FindingRow[];
  /** Why the mesh, or a part of it, cannot be seen. */
  blindSpots: string[];
}

/** All that needs a person, each thing once, the worst first. */
export function attentionOf({ agents, jobs, status, teams, findings, blindSpots }: Troubles): Attention[] {
  const all: Attention[] = [
    ...blindSpots.map((title): Attention => {
      const detail = 'What this page shows of it may be out of date.';
      const severity = title === SERVER_AWAY || title === ORCHESTRATOR_AWAY ? 'critical' : 'warning';
      return { severity, title, detail, next_step: 'cpr doctor', route: { view: 'overview' } };
    }),
    ...agents.flatMap(agentAttention),
    ...teams.flatMap(({ job, findings }) => fromFindings(findings, { view: 'team', name: job })),
    ...jobs,
    ...(status ? schedulerAttention(status) : []),
    ...findings
      .filter(({ severity, ack }) => severity === 'critical' && !ack)
      .map(({ subject, message, id }): Attention => {
        return { severity: 'critical', title: `${subject}: ${message}`, route: { view: 'findings', q: id } };
      }),
  ];
  const seen = new Set<string>();
  // The orchestrator tells of a failed run too, as a sentence with a full stop.
  const isNew = (sentence: string): boolean => !seen.has(sentence) && Boolean(seen.add(sentence));
  return all
    .sort((a, b) => Number(b.severity === 'critical') - Number(a.severity === 'critical'))
    .filter(({ title }) => isNew(title.replace(/\.$/, '')));
}

function agentAttention({ agent, state, ok, problem, namesakes }: FleetAgent): Attention[] {
  if (ok) return [];
  const titles: Partial<Record<FleetAgent['state'], string>> = {
    silent: `${agent}'s daemon is silent`,
    left: `${agent}'s daemon was stopped`,
    no_heartbeat: `${agent}'s daemon sends no heartbeat`,
    unknown: `${agent}'s state is not known`,
    running: namesakes.length > 0 ? `More than one daemon is named ${agent}` : undefined,
  };
  const isDown = ['dead', 'unresponsive', 'silent'].includes(state);
  return [
    {
      severity: isDown ? 'critical' : 'warning',
      title: titles[state] ?? `${agent}'s gateway is ${state}`,
      detail: problem ?? undefined,
      next_step: `cpr ${isDown ? 'recover' : 'status'} ${agent}`,
      route: { view: 'agent', name: agent },
    },
  ];
}

function schedulerAttention({ findings, halt, spend }: CronStatus): Attention[] {
  const all = fromFindings(findings, { view: 'jobs' });
  const isTold = (about: RegExp): boolean =>
    findings.some(({ code, severity }) => severity !== 'info' && about.test(code));
  if (halt && !isTold(/halt/))
    all.push({ severity: 'critical', title: `${halt.by} has halted the mesh`, route: { view: 'jobs' } });
  if (spend.limit_usd !== null && spend.usd >= spend.limit_usd && !isTold(/budget|spend/)) {
    const title = `Today's spend has reached its limit of ${formatDollars(spend.limit_usd)}`;
    all.push({ severity: 'warning', title, route: { view: 'spend' } });
  }
  return all;
}

function fromFindings(findings: Finding[], route: Route): Attention[] {
  return findings.flatMap(({ severity, message, next_step }) =>
    severity === 'info' ? [] : [{ severity, title: message, next_step, route }],
  );
}

const ENDINGS: Record<string, string> = {
  failed: 'failed',
  timeout: 'timed out',
  lost: 'was lost',
  missed: 'was missed',
};

export function jobAttention({ name, state, last }: JobSummary): Attention[] {
  if (!last || state === 'paused') return [];
  const ending = ENDINGS[last.outcome] ?? (last.delivery === 'failed' ? 'was not delivered' : undefined);
  if (!ending) return [];
  return [
    {
      severity: 'warning',
      title: `The last run of ${name} ${ending}`,
      next_step: `cpr cron runs ${name}`,
      route: { view: 'job', name, run: last.run },
    },
  ];
}
