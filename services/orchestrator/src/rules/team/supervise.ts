import { nextProject } from '@agent-cpr/calls';
import { planNote } from '../deliveries.ts';
import { isRunning, type Draft, type Run } from '../state.ts';
import { concernsOf, type Concern } from './concerns.ts';
import { sessionLines } from './wording.ts';

/** The concerns that an ended session's own lines already tell of. */
const SAID_BY_THE_LINES = ['not_started', 'session_lost'];
/** The ids of the concerns that only a session which works can end. */
const LASTING = /^(not_started|login_expired|cli_unusable|no_session)/;

/** Reports the ticks that started nothing, and alerts on each concern once. It changes nothing the second time. */
export function supervise(draft: Draft): void {
  const { state, job } = draft;
  if (!job?.spec.team || !state.team) return;
  const { latest } = state.team;
  for (const run of state.runs.filter(({ outcome, isReported }) => outcome === 'skipped' && !isReported)) {
    const isLeftAlone = latest && state.runs.some((other) => isRunning(other) && other.number === latest.number);
    deliverReport(draft, run, isLeftAlone ? sessionLines(latest.session) : [`No session was started. ${run.reason}`]);
  }
  raise(draft, { also: job.spec.deliver });
}

/** Delivers the lines with the team's concerns, at the severity of any new one, in place of an alert to those targets. */
export function deliverReport(draft: Draft, run: Run, lines: string[], { namesNext = false } = {}): void {
  const { name, state, job, world } = draft;
  const next = namesNext && state.team && nextProject(state.team.projects, state.team.place);
  const warnings = concernsOf(name, state, world.nowMs)
    .filter(({ code }) => !(namesNext && SAID_BY_THE_LINES.includes(code)))
    .map(({ message }) => `! ${message}`);
  run.isReported = true;
  const known = draft.alerts.length;
  raise(draft, { except: job?.spec.deliver });
  const news = draft.alerts.slice(known).map(({ severity }) => severity);
  const severity = (['critical', 'warning'] as const).find((worst) => news.includes(worst));
  planNote(draft, run, [...lines, ...warnings, ...(next ? [`Next: ${next}.`] : [])].join('\n'), severity);
}

function raise({ name, state, world, alerts }: Draft, targets: { also?: string[]; except?: string[] }): void {
  const { team: rotation } = state;
  if (!rotation) return;
  const concerns = concernsOf(name, state, world.nowMs).filter((one): one is Concern & { id: string } => !!one.id);
  for (const { id, code, severity, message, next_step } of concerns.filter((one) => !rotation.told.includes(one.id)))
    alerts.push({
      id: `${name}-${state.version}-${id}`,
      title: `Team ${name}: ${code.replaceAll('_', ' ')}`,
      text: `${message}\nNext: ${next_step ?? `cpr team status ${name}`}`,
      severity: severity === 'critical' ? 'critical' : 'warning',
      ...targets,
    });
  // A new attempt hides the faults of the last one without mending them.
  const isUnproven = rotation.idleTicks > 0;
  const kept = isUnproven ? rotation.told.filter((id) => LASTING.test(id)) : [];
  rotation.told = [...new Set([...kept, ...concerns.map(({ id }) => id)])].sort();
}
