import type { Finding, GatewayState, Repair, Result } from '@agent-cpr/protocol';
import { SEVERITY_COLOUR } from '../findings.ts';
import { columns, indent, labelled, roomOn, type Style } from '../style.ts';
import { formatSeconds, relativeTime } from '../times.ts';
import { factLines, type Renderer, type View } from './view.ts';

const STATE_COLOUR: Record<GatewayState, keyof Style> = {
  running: 'green',
  degraded: 'yellow',
  stopped: 'yellow',
  unresponsive: 'red',
  dead: 'red',
  absent: 'red',
};
const REPAIR_COLOUR: Record<Repair['outcome'], keyof Style> = { ok: 'green', running: 'yellow', failed: 'red' };

export const renderStatus: Renderer<'status'> = (status, view) => {
  const { style } = view;
  const { state, pid, uptime_s } = status.gateway;
  const life = [pid !== null && `pid ${pid}`, uptime_s !== null && `up ${formatSeconds(uptime_s)}`].filter(Boolean);
  const findings = status.findings.flatMap((finding) => findingLines(finding, view));
  return [
    ...columns([[view.title, style.bold(style[STATE_COLOUR[state]](state)), life.join(', ')]]),
    ...indent(factLines(factsOf(status, view), view)),
    ...(findings.length > 0 ? ['', ...indent(findings)] : []),
  ];
};

function factsOf(status: Result<'status'>, view: View): Record<string, string | false | null> {
  const { style, nowMs } = view;
  const { gateway, mcp, restarts, last_repair, held_until } = status;
  const health = gateway.responsive ? 'answers' : style.red('does not answer');
  const platforms = Object.entries(status.platforms).map(
    ([name, state]) => `${name} ${(state === 'connected' ? style.green : style.yellow)(state)}`,
  );
  return {
    gateway: [gateway.kind, gateway.home && `in ${gateway.home}`].filter(Boolean).join(' '),
    unit: gateway.unit,
    health: gateway.pid !== null && (gateway.responsive === null ? 'unknown' : health),
    platforms: platforms.join(', '),
    mcp: mcp.configured > 0 && `${mcp.enabled} of ${mcp.configured} enabled`,
    restarts: `${restarts.used} of ${restarts.limit} used in the last ${formatSeconds(restarts.per_s)}`,
    healing: status.heals !== undefined && (status.heals ? 'on' : 'off'),
    'last repair': last_repair && repairText(last_repair, view),
    hold: held_until && style.yellow(`ends ${relativeTime(held_until, nowMs)}`),
  };
}

function repairText({ command, sender, outcome, started_at, ended_at }: Repair, view: View): string {
  const when = ended_at ? relativeTime(ended_at, view.nowMs) : `started ${relativeTime(started_at, view.nowMs)}`;
  return `${command} ${view.style[REPAIR_COLOUR[outcome]](outcome)}, ${when}, sender ${sender}`;
}

function findingLines({ severity, message, next_step }: Finding, { style, next }: View): string[] {
  const width = 'critical  '.length;
  const label = style[SEVERITY_COLOUR[severity]](severity.padEnd(width));
  return [
    ...labelled(label, message, roomOn(process.stdout, 2)),
    ...indent(next(next_step, width + 2), ' '.repeat(width)),
  ];
}
