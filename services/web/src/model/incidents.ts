import { isRepairName, type MeshEvent } from '@agent-cpr/protocol';
import type { Incident } from '../api.ts';
import { keyOf } from './event-log.ts';
import { topicOf } from './incident-topic.ts';

type Step = Incident['steps'][number];
const STEPS_MAX = 40;
/** A repair is recorded when it ends, which may be just after the recovery that it brought. */
const AFTERMATH_MS = 60_000;
const FAULTS = ['degraded', 'unresponsive', 'dead'];

function kindOf({ kind, outcome = '', command = '' }: MeshEvent): Step['kind'] | undefined {
  if (kind === 'state') return FAULTS.includes(outcome) ? 'fault' : 'recovery';
  if (kind === 'alert' || (kind === 'incident' && outcome === 'taken_over')) return 'alert';
  if (kind === 'incident') return outcome === 'cleared' ? 'recovery' : 'fault';
  return kind === 'command' && isRepairName(command) ? 'action' : undefined;
}

/** From events, the oldest first. Gives the open incidents first, and then the newest. */
export function incidentsOf(events: MeshEvent[], agents: ReadonlySet<string>): Incident[] {
  const all: Incident[] = [];
  const latest = new Map<string, Incident>();
  for (const event of events) {
    const kind = kindOf(event);
    if (!kind) continue;
    const { at, message, sender, outcome, command } = event;
    const { agent, key, isRelayed } = topicOf(event, agents);
    // A watcher repeats what a daemon with no alert target has already recorded.
    const own = latest.get(agent);
    if (isRelayed && own && belongsTo(own, 'alert', at)) continue;
    let incident = latest.get(key);
    if (!incident || !belongsTo(incident, kind, at)) {
      if (kind === 'recovery' || kind === 'alert') continue;
      const title = kind === 'action' ? `${command} on ${agent}` : (message.split('. ')[0] ?? message);
      incident = { id: keyOf(event), agent, title, opened_at: at, closed_at: kind === 'action' ? at : null, steps: [] };
      latest.set(key, incident);
      all.push(incident);
    }
    if (incident.steps.length >= STEPS_MAX) incident.steps.splice(1, 1);
    const text = kind === 'action' ? [command, message].filter(Boolean).join(': ') : message;
    incident.steps.push({ at, kind, text, by: sender, outcome });
    if (kind === 'recovery') incident.closed_at ??= at;
  }
  return all.reverse().sort((a, b) => Number(a.closed_at !== null) - Number(b.closed_at !== null));
}

function belongsTo({ closed_at, steps }: Incident, kind: Step['kind'], at: string): boolean {
  if (closed_at === null) return true;
  if (kind === 'fault' || Date.parse(at) - Date.parse(closed_at) > AFTERMATH_MS) return false;
  return kind !== 'action' || !steps.some((step) => step.kind === 'action' && step.outcome === 'ok');
}
