import { dirname } from 'node:path';
import { shellQuote } from '@agent-cpr/proc';
import { EXIT, MeshError } from '@agent-cpr/protocol';
import { planPurge, purge, uninstall, type Leftover, type PurgePlan, type Uninstalled } from '@agent-cpr/setup';
import type { Globals } from '../globals.ts';
import { asTyped, cprCommand } from '../invocation.ts';
import { print, raiseExitStatus, report, warn } from '../output.ts';
import { clean, indent, type Style } from '../style.ts';

const KEPT_SHOWN_MAX = 20;
const ADOPTED =
  'What was adopted now runs nowhere: jobs are still paused in Hermes, and a plugin is still off. `cpr adopt --undo` puts them back.';

export async function runUninstall(globals: Globals, flags: { purge?: boolean; confirm?: boolean }): Promise<void> {
  const say = (line: string): void => print([line], process.stderr);
  const options = { config: globals.config, timeoutMs: globals.timeout, say };
  if (!flags.purge) {
    const outcome = await uninstall(options);
    if (outcome.adopted) outcome.warnings.push(ADOPTED);
    const ok = outcome.still_running.length === 0;
    if (!ok) raiseExitStatus(EXIT.failed);
    report(globals, { ok, ...outcome }, (style) => [...uninstalledLines(outcome, style), ...dataLines(outcome)]);
    warn(
      globals,
      outcome.warnings.map((text) => asTyped(text)),
    );
  } else if (flags.confirm) {
    const outcome = await purge(options);
    report(globals, { ok: true, ...outcome }, (style) => [
      ...uninstalledLines(outcome, style),
      ...pathLines('Deleted:', outcome.deleted, outcome.kept),
    ]);
    warn(globals, outcome.warnings);
  } else showPlan(await planPurge(options), globals);
}

function showPlan(plan: PurgePlan, globals: Globals): void {
  const nextStep = `To go ahead, run \`${cprCommand({ config: globals.config })} uninstall --purge --confirm\`.`;
  const error = new MeshError('confirm_required', 'Nothing was changed.', { nextStep });
  raiseExitStatus(EXIT.failed);
  report(globals, { ok: false, error: error.toBody(), ...plan }, () => [
    ...(plan.units.length > 0 ? [`This would stop and remove ${plan.units.join(', ')}.`] : []),
    ...pathLines('It would delete for good:', plan.delete, plan.keep),
    ...(plan.delete.length > 0
      ? ["With those go this host's keys, the jobs and history that its server stores, and teams' unpushed work."]
      : []),
    `${error.message} ${nextStep}`,
  ]);
}

function pathLines(heading: string, paths: string[], kept: string[]): string[] {
  const more = kept.length > KEPT_SHOWN_MAX ? [`and ${kept.length - KEPT_SHOWN_MAX} more`] : [];
  const shown = [...kept.slice(0, KEPT_SHOWN_MAX), ...more];
  return [
    ...(paths.length > 0 ? [heading, ...indent(paths.map(clean))] : ['There is no data to delete.']),
    ...(kept.length > 0
      ? ["These stay, since they are not known to be agent-cpr's:", ...indent(shown.map(clean))]
      : []),
  ];
}

function uninstalledLines(outcome: Uninstalled, style: Style): string[] {
  const { unit, removed, restored, running, units, stopped, still_running: left } = outcome;
  return [
    removed
      ? `Stopped and removed ${units.map(({ name }) => name).join(', ')}.`
      : `No unit from \`cpr install\` is in ${dirname(unit)}.`,
    ...units.flatMap(({ name, drop_ins }) => (drop_ins ? `The drop-ins of ${name} were moved to ${drop_ins}.` : [])),
    ...(stopped.length > 0 ? [`Also stopped ${stopped.map(describe).join(', ')}.`] : []),
    left.length > 0
      ? `${style.red('Still running:')} ${left.map(describe).join(', ')}. Stop those, or run this again once they have ended.`
      : 'No service, run or repair of agent-cpr is left. The gateway was not stopped.',
    ...(restored
      ? [`The unit that the daemon's had replaced is back, and is ${running ? 'running' : 'not running'}.`]
      : []),
  ];
}

function describe({ program, pid, unit }: Leftover): string {
  return `${clean(program)} (pid ${pid}${unit ? `, in ${unit}` : ''})`;
}

function dataLines({ data, named_by: { env, config } }: Uninstalled): string[] {
  if (data.length === 0) return [];
  const variables = Object.entries(env).map(([name, value]) => `${name}=${shellQuote(value)}`);
  const cpr = [...variables, cprCommand({ config: config ?? undefined })].join(' ');
  return [
    'The config, the keys, the jobs and their history are kept in:',
    ...indent(data),
    `\`${cpr} install\` starts again with them, and \`${cpr} uninstall --purge\` shows what there is to delete.`,
  ];
}
