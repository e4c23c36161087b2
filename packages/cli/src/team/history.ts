import type { SessionView, TeamHistory } from '@agent-cpr/client';
import type { Command } from 'commander';
import { formatDollars, counted } from '@agent-cpr/protocol';
import { openSession } from '../cron/session.ts';
import { tookOf } from '../cron/words.ts';
import { report } from '../output.ts';
import { columns, oneLine, type Style } from '../style.ts';
import { localTime } from '../times.ts';
import { chooseTeam } from './choose.ts';
import { costWords, progressWords, workWords } from './words.ts';

export async function history(command: Command): Promise<void> {
  const session = await openSession(command, 'reads');
  const job = await chooseTeam(session, command.args[0]);
  const { project, limit } = command.opts<{ project?: string; limit?: number }>();
  const found = await session.team.history(job, { ...session.options, project, limit });
  report(session.globals, found, (style) => {
    if (found.sessions.length + found.projects.length === 0)
      return [oneLine(`${job} has had no session${project ? ` on ${project}` : ' yet'}.`)];
    const heads = ['RUN', 'STARTED', 'PROJECT', 'TOOK', 'COMMITS', 'COST', 'END', 'WORK'].map(style.dim);
    return [...columns([heads, ...found.sessions.map((one) => sessionRow(one, style))]), ...totalLines(found, style)];
  });
}

function sessionRow(session: SessionView, style: Style): string[] {
  const { run, started_at, project, commits, cost_usd, end, reason } = session;
  return [
    oneLine(run),
    started_at ? localTime(started_at) : '-',
    oneLine(project ?? '-'),
    tookOf(session) ?? '-',
    String(commits),
    costWords(cost_usd),
    progressWords(session),
    end === 'not_started' ? oneLine(reason ?? '') : workWords(session, style),
  ];
}

function totalLines({ projects }: TeamHistory, style: Style): string[] {
  const rows = projects.map(({ project, sessions, commits, cost_usd, unknown_cost }) => [
    oneLine(project),
    String(sessions),
    String(commits),
    `${formatDollars(cost_usd)}${unknown_cost > 0 ? `, and ${counted(unknown_cost, 'session')} of unknown cost` : ''}`,
  ]);
  return rows.length > 0 ? ['', ...columns([['PROJECT', 'SESSIONS', 'COMMITS', 'COST'].map(style.dim), ...rows])] : [];
}
