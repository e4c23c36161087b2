import { refuseInsideRun } from '@agent-cpr/client';
import { EXIT } from '@agent-cpr/protocol';
import { installCrew, type CrewJob, type InstalledCrew } from '@agent-cpr/setup';
import type { Command } from 'commander';
import { globalsOf } from '../globals.ts';
import { asTyped } from '../invocation.ts';
import { staleLines } from '../mesh/run.ts';
import { raiseExitStatus, report } from '../output.ts';
import { columns, indent } from '../style.ts';
import { opsSettingsOf } from './arguments.ts';

export async function install(command: Command): Promise<void> {
  const { dryRun: isDryRun = false } = command.opts<{ dryRun?: boolean }>();
  if (!isDryRun) refuseInsideRun();
  const globals = globalsOf(command);
  const crew = await installCrew({ ...(await opsSettingsOf(command)), isDryRun, timeoutMs: globals.timeout });
  const ok = crew.to_update.length === 0 && crew.jobs.every(({ action }) => action !== 'taken');
  if (!ok) raiseExitStatus(EXIT.failed);
  report(globals, { ok, ...crew }, () =>
    [...changeLines(crew), '', ...nextLines(crew)].map((line) => asTyped(line, globals)),
  );
}

function changeLines({ dry_run, files, identities, jobs }: InstalledCrew): string[] {
  const did = (past: string, plain: string): string => (dry_run ? `Would ${plain}` : past);
  const made = identities.flatMap(({ name, action }) => (action === 'added' ? name : []));
  const stateOf = ({ action, is_idle }: CrewJob): string => {
    if (action === 'taken') return 'not added: another job has this name. Rename that one, and run this again';
    const state = action === 'kept' ? 'kept as it is' : dry_run ? 'would be added' : 'added';
    return is_idle ? `${state}; idle until ops.yaml gives it something to look at` : state;
  };
  return [
    ...files.flatMap(({ file, action }) => {
      if (action === 'kept') return [];
      return `${action === 'added' ? did('Wrote', 'write') : did('Added state_folder to', 'add state_folder to')} ${file}.`;
    }),
    ...(made.length > 0 ? [`${did('Made', 'make')} keys for ${made.join(', ')}.`] : []),
    'Jobs:',
    ...indent(
      columns(jobs.map((job) => [job.name, job.schedule ?? '', job.timezone ?? '', job.host ?? '', stateOf(job)])),
    ),
  ];
}

function nextLines({ dry_run, obstacle, to_update, identities, jobs, ...crew }: InstalledCrew): string[] {
  if (dry_run) return ['Nothing was changed.', ...(obstacle ? [`It could not be done yet. ${obstacle}`] : [])];
  const gates = identities.filter(({ role, action }) => role === 'gate' && action === 'added');
  const [example = 'HOST'] = crew.hosts_without_facts;
  return [
    ...staleLines(to_update),
    `Try \`cpr cron run ${jobs[0]?.name ?? ''} --wait\`, and then \`cpr cron run digest --wait\`.`,
    crew.issues_gate === undefined
      ? `While ops.yaml names no gate for issues, reports go to ${crew.reports_folder}.`
      : `Reports go to the gate ${crew.issues_gate}, and no longer to ${crew.reports_folder}.`,
    ...gates.map(({ name }) => `Start the gate ${name} with \`cpr serve gate ${name}\`, or restart \`cpr up\`.`),
    ...(crew.hosts_without_facts.length > 0
      ? [`No job collects the facts of ${crew.hosts_without_facts.join(', ')}.`]
      : []),
    `For another host's facts: \`cpr invite facts-${example} --role ops\` here, \`cpr join\` the file there, and run this again.`,
  ];
}
