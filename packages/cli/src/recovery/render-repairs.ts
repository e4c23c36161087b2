import { counted, formatDuration, isSessionId, type Result } from '@agent-cpr/protocol';
import { indent, labelled, roomOn } from '../style.ts';
import { relativeTime } from '../times.ts';
import { factLines, type Renderer, type View } from './view.ts';

export const renderRestart: Renderer<'restart-gateway'> = (result, view) => {
  const { old_pid, new_pid, took_ms, warnings } = result;
  const pids = old_pid === null ? `pid ${new_pid}` : `pid ${old_pid} -> ${new_pid}`;
  const verb = view.style.green(old_pid === null ? 'started' : 'restarted');
  return [`${view.title}  ${verb} in ${formatDuration(took_ms)}, ${pids}`, ...indent(warningLines(warnings, view))];
};

export const renderRollback: Renderer<'rollback-config'> = (result, view) => [
  ...(renderRestart(result, view) as string[]),
  ...indent([
    'It runs on the last good config. Undone:',
    ...indent(result.changes),
    ...factLines({ 'kept as': result.rejected.join(', ') }, view),
  ]),
];

export const renderKill: Renderer<'kill-session'> = (result, view) => {
  const { session_id, dry_run } = result;
  const verb = dry_run ? view.style.yellow('would remove') : view.style.green('removed');
  const facts = {
    backup: result.backup,
    files: result.files.join(', '),
    chats: result.routes.join(', '),
    children: result.children.length > 0 && `${result.children.join(', ')} (kept)`,
    gateway: !dry_run && gatewayText(result.gateway),
  };
  const nextStep = dry_run
    ? `Nothing was changed. To go ahead, run \`cpr kill-session ${view.agent} ${session_id}\`.`
    : `To undo it, run \`cpr restore-session ${view.agent} ${session_id}\`.`;
  return [
    `${view.title}  ${verb} session ${session_id}, ${counted(dry_run ? result.messages : result.messages_deleted, 'message')}`,
    ...indent([
      ...factLines(facts, view),
      ...warningLines(result.warnings, view),
      ...(isSessionId(session_id) ? view.next(nextStep) : []),
    ]),
  ];
};

export const renderRestore: Renderer<'restore-session'> = (result, view) => [
  `${view.title}  ${view.style.green('restored')} session ${result.session_id}, ${counted(result.messages_restored, 'message')}`,
  ...indent([
    ...factLines({ backup: result.backup, gateway: gatewayText(result.gateway) }, view),
    ...warningLines(result.warnings, view),
  ]),
];

export const renderHold: Renderer<'hold' | 'release'> = ({ held_until }, { title, style, nowMs }) => [
  held_until === null
    ? `${title}  ${style.green('not on hold')}`
    : `${title}  ${style.yellow('on hold')}, which ends ${relativeTime(held_until, nowMs)} ${style.dim(`(${held_until})`)}`,
];

function gatewayText({ restarted, pid }: Result<'kill-session'>['gateway']): string {
  if (pid === null) return 'not running';
  return `${restarted ? 'restarted' : 'running'}, pid ${pid}`;
}

function warningLines(warnings: readonly string[], view: View): string[] {
  return warnings.flatMap((warning) =>
    labelled(`${view.style.yellow('warning:')} `, view.typed(warning), roomOn(process.stdout, 2)),
  );
}
