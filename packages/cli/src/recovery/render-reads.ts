import { counted, formatDuration, isSessionId } from '@agent-cpr/protocol';
import { columns, indent } from '../style.ts';
import { formatSeconds, relativeTime } from '../times.ts';
import type { Renderer } from './view.ts';

export const renderPing: Renderer<'ping'> = ({ version, host, uptime_s }, { title, style, tookMs }) => {
  const daemon = `agent-cpr ${version} on ${host}, up ${formatSeconds(uptime_s)}`;
  return [`${title}  ${style.green('pong')}  ${formatDuration(tookMs).padStart(5)}  ${style.dim(daemon)}`];
};

export const renderSessions: Renderer<'sessions'> = ({ sessions }, { agent, title, style, next, nowMs }) => {
  if (sessions.length === 0) return [`${title}  no sessions`];
  const suspects = sessions.filter(({ problems }) => problems.length > 0);
  const width = Math.max('MESSAGES'.length, ...sessions.map(({ messages }) => String(messages).length));
  const heads = ['SESSION', 'SOURCE', 'MESSAGES'.padStart(width), 'LAST ACTIVE', suspects.length > 0 ? 'PROBLEMS' : ''];
  const rows = sessions.map(({ id, source, messages, last_active, problems }) => [
    id,
    source ?? '-',
    String(messages).padStart(width),
    last_active ? relativeTime(last_active, nowMs) : '-',
    style.red(problems.join(', ').replaceAll('_', ' ')),
  ]);
  const details = suspects.flatMap(({ id, evidence }) => [
    '',
    style.bold(id),
    // The id goes into a command that people paste.
    ...indent([...evidence, ...(isSessionId(id) ? next(`cpr kill-session ${agent} ${id} --dry-run`) : [])]),
  ]);
  const flagged = suspects.length > 0 ? `, ${style.red(`${suspects.length} with problems`)}` : '';
  return [
    `${title}  ${counted(sessions.length, 'recent session')}${flagged}`,
    ...indent([...columns([heads.map(style.dim), ...rows]), ...details]),
  ];
};

/** The output is YAML, with everything else in comments. */
export const renderConfig: Renderer<'read-config'> = async ({ config, env_names }, view) => {
  const { stringify } = await import('yaml');
  return [
    ...(view.isOneOfSeveral ? [`--- ${view.style.bold(`# ${view.agent}`)}`] : []),
    stringify(config ?? null, { lineWidth: 0 }).trimEnd(),
    ...(env_names.length > 0 ? [view.style.dim(`# Set in .env: ${env_names.join(', ')}`)] : []),
  ];
};

export const renderMcp: Renderer<'check-mcp'> = ({ servers, disabled }, { title, style, next }) => {
  const failed = servers.filter(({ ok }) => !ok).length;
  const verdict =
    failed > 0
      ? style.red(`${failed} of ${counted(servers.length, 'MCP server')} failed`)
      : style.green(`${counted(servers.length, 'MCP server')} answered`);
  const rows = columns([
    ...servers.map(({ name, ok, failure, transport, tools, latency_ms, target }) => [
      name,
      ok ? style.green('ok') : style.red(failure?.replaceAll('_', ' ') ?? 'failed'),
      transport,
      tools === null ? '-' : counted(tools, 'tool'),
      formatDuration(latency_ms),
      style.dim(target ?? ''),
    ]),
    ...disabled.map((name) => [name, style.dim('disabled'), '']),
  ]);
  const lines = rows.flatMap((row, index) => {
    const server = servers[index];
    return [row, ...indent([...(server?.error ? [server.error] : []), ...next(server?.next_step, 4)])];
  });
  return [`${title}  ${servers.length > 0 ? verdict : 'no MCP server is enabled'}`, ...indent(lines)];
};

/** The lines alone, so that they can be piped. */
export const renderLogs: Renderer<'logs'> = ({ lines, source }, { title, style, isOneOfSeveral }) => {
  if (lines.length === 0) return [`${title}  ${source === null ? 'no log was found' : `nothing in ${source}`}`];
  return isOneOfSeveral ? lines.map((line) => `${title} ${style.dim('|')} ${line}`) : lines;
};
