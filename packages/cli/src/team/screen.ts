import type { CronStatus, SessionView, TeamStatus } from '@agent-cpr/client';
import { formatDollars, counted } from '@agent-cpr/protocol';
import { columns, indent, labelled, oneLine, roomOn, type Style } from '../style.ts';
import { relativeTime } from '../times.ts';
import { costWords, progressWords, workWords } from './words.ts';

type Row = [label: string, ...lines: string[]];

const LABEL_WIDTH = 'scheduler  '.length;
const COMMITS_SHOWN = 5;

/** One team's checklist. */
export function screenLines(team: TeamStatus, { leader }: CronStatus, nowMs: number, style: Style): string[] {
  const { session, spend_today: today } = team;
  const ago = (time: string): string => relativeTime(time, nowMs);
  const next = team.paused
    ? style.yellow('paused')
    : team.next_tick_at
      ? `next ${ago(team.next_tick_at)}`
      : 'none to come';
  const limit = today.limit_usd === null ? '' : ` of ${formatDollars(today.limit_usd)}`;
  const rows: Row[] = [
    [
      'scheduler',
      leader
        ? `${style.green('alive')} on ${oneLine(leader.host)}, last round ${ago(leader.last_round_at)}`
        : style.red('no leader'),
    ],
    ['tick', `${team.last_tick_at ? `last ${ago(team.last_tick_at)}` : 'none yet'}, ${next}`],
    ['project', projectWords(team)],
    ...(session ? sessionRows(session, ago, style) : [['session', 'none yet'] satisfies Row]),
    ['CLI', cliWords(team, style)],
    [
      'spend',
      `${session ? `${costWords(session.cost_usd)} in that session, ` : ''}${formatDollars(today.usd)}${limit} today (UTC)`,
    ],
  ];
  const lines = rows.flatMap(([label, ...texts]) =>
    texts.length === 0
      ? []
      : labelled(style.dim(label.padEnd(LABEL_WIDTH)), texts.join('\n'), roomOn(process.stdout, 2)),
  );
  return [`${style.bold(team.job)}${team.host ? ` on ${team.host}` : ''}`, ...indent(lines)];
}

function projectWords({ session, projects, next_project }: TeamStatus): string {
  const current = session?.outcome === 'running' ? session.project : null;
  const name = current ?? next_project;
  if (name === null) return 'the first one, at the next tick';
  const place = projects.includes(name) ? ` (${projects.indexOf(name) + 1} of ${projects.length})` : '';
  const branch = session?.branch ? `, on ${session.branch}` : '';
  return oneLine(`${name}${place}${current === null ? ' is next' : branch}`);
}

function cliWords({ session, fallback }: TeamStatus, style: Style): string {
  const inUse = [...new Set(session?.outcome === 'running' ? session.members.map(({ cli }) => oneLine(cli)) : [])];
  const which = (choice: string): string => (inUse.length > 0 ? `${inUse.join(' and ')}, ${choice}` : choice);
  if (!fallback) return which(inUse.length > 0 && session?.uses_fallback ? 'the fallback' : 'the first choice');
  const retry = `The first choice is tried again in ${counted(fallback.ticks_left, 'tick')}.`;
  return `${style.yellow(which('the fallback'))}: ${oneLine(fallback.reason).replace(/\.?$/, '.')} ${retry}`;
}

function sessionRows(session: SessionView, ago: (time: string) => string, style: Style): Row[] {
  const { run, project, started_at, ended_at, reason, tests, work } = session;
  const story =
    session.outcome === 'running'
      ? `${style.cyan(progressWords(session))}${started_at ? `, started ${ago(started_at)}` : ''} (${oneLine(run)})`
      : oneLine(
          `none now. The last${project ? `, on ${project},` : ''} ended${ended_at ? ` ${ago(ended_at)}` : ''}: ${progressWords(session)} (${run})`,
        );
  const head: Row = ['session', story, ...(reason ? [oneLine(reason)] : [])];
  const notes: Row = [
    'notes',
    ...session.false_claims.map((claim) => style.yellow(oneLine(`Claimed, but not in git: ${claim}`))),
    ...(session.deleted_files.length > 0 ? [oneLine(`Deleted: ${session.deleted_files.join(', ')}`)] : []),
    ...session.notes.map(oneLine),
  ];
  if (session.end === 'not_started') return [head, notes];
  const lastMessage = session.last_message_at ? `, the last ${ago(session.last_message_at)}` : '';
  const after = tests?.after ? `, ${tests.after} after` : '';
  return [
    head,
    ['members', ...memberLines(session, style)],
    ['bus', oneLine(`${counted(session.messages, 'message')}${lastMessage}${session.bus ? ` (${session.bus})` : ''}`)],
    [
      'commits',
      `${session.commits} of ${session.target}`,
      ...session.commit_lines.slice(0, COMMITS_SHOWN).map(oneLine),
    ],
    [
      'tests',
      ...(tests ? [tests.command ? oneLine(`${tests.before} before${after} (${tests.command})`) : 'none'] : []),
    ],
    [
      'push',
      workWords(session, style),
      ...[work?.fault ?? [], work?.status === 'kept' ? work.where : []].flat().map(oneLine),
    ],
    notes,
  ];
}

function memberLines({ members }: SessionView, style: Style): string[] {
  const paints = { running: style.green, done: String, stopped: String, dead: style.red };
  const rows = members.map(({ id, state, cli, model, pid, cost_usd, reason }) => [
    oneLine(id),
    paints[state](state === 'running' ? 'alive' : state),
    oneLine(`${cli} ${model ?? ''}`),
    cost_usd === null ? '-' : formatDollars(cost_usd),
    state === 'running' && pid !== undefined ? `pid ${pid}` : oneLine(reason ?? ''),
  ]);
  return rows.length > 0 ? columns(rows) : ['not started'];
}
