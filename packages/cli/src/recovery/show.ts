import { isRecord, type CommandName, type Result } from '@agent-cpr/protocol';
import type { Globals } from '../globals.ts';
import { asTyped } from '../invocation.ts';
import { nextStepLines, print, printError } from '../output.ts';
import { clean, roomOn, styleFor } from '../style.ts';
import type { Outcome } from './outcome.ts';
import { renderFields } from './render-fields.ts';
import { renderConfig, renderLogs, renderMcp, renderPing, renderSessions } from './render-reads.ts';
import { renderHold, renderKill, renderRestart, renderRestore, renderRollback } from './render-repairs.ts';
import { renderStatus } from './render-status.ts';
import type { Renderer, View } from './view.ts';

const DEPTH_SHOWN_MAX = 64;

/** A command that is not here is shown by `renderFields`. */
const RENDERERS: { [Name in CommandName]?: Renderer<Name> } = {
  ping: renderPing,
  status: renderStatus,
  'restart-gateway': renderRestart,
  'rollback-config': renderRollback,
  'kill-session': renderKill,
  'restore-session': renderRestore,
  sessions: renderSessions,
  'read-config': renderConfig,
  'check-mcp': renderMcp,
  logs: renderLogs,
  hold: renderHold,
  release: renderHold,
};

/** These take several lines for each agent, so a blank line parts them. */
const PARAGRAPHS: readonly CommandName[] = ['status', 'sessions', 'check-mcp', 'kill-session', 'restore-session'];

/** Prints one agent's outcome for people: replies on stdout, coded errors on stderr. */
export async function showOutcome(
  command: CommandName,
  { agent, reading, json, tookMs }: Outcome,
  agents: readonly string[],
  globals: Globals,
): Promise<void> {
  const isOneOfSeveral = agents.length > 1;
  if (agent !== agents[0] && PARAGRAPHS.includes(command)) print(['']);
  const style = styleFor();
  const view: View = {
    agent,
    title: style.bold(agent.padEnd(Math.max(...agents.map((name) => name.length)))),
    isOneOfSeveral,
    tookMs,
    nowMs: Date.now(),
    style,
    typed: (text) => asTyped(text, globals),
    next: (nextStep, margin = 2) => nextStepLines(nextStep, globals, style, roomOn(process.stdout, margin)),
  };
  if (reading.kind === 'error') printError(reading.error, globals, isOneOfSeveral ? agent : undefined);
  else if (reading.kind === 'foreign') print([`${isOneOfSeveral ? `${view.title}  ` : ''}${clean(json)}`]);
  else print(await render(command, reading.result, view));
}

function render<Name extends CommandName>(command: Name, result: Result<Name>, view: View): ReturnType<Renderer<Name>> {
  const renderer: Renderer<Name> = RENDERERS[command] ?? renderFields;
  return renderer(cleanDeeply(result, DEPTH_SHOWN_MAX) as Result<Name>, view);
}

function cleanDeeply(value: unknown, levels: number): unknown {
  if (typeof value === 'string') return clean(value);
  if (typeof value === 'object' && levels === 0) return '...';
  if (Array.isArray(value)) return value.map((item) => cleanDeeply(item, levels - 1));
  if (!isRecord(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [clean(key), cleanDeeply(item, levels - 1)]));
}
