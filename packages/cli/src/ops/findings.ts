import { connectWith, refuseInsideRun, type Ops, type OpsFindings } from '@agent-cpr/client';
import { counted, isName, MeshError } from '@agent-cpr/protocol';
import type { Command } from 'commander';
import { SEVERITY_COLOUR } from '../findings.ts';
import { configOf, globalsOf } from '../globals.ts';
import { report } from '../output.ts';
import { oneLine, type Style } from '../style.ts';
import { localTime, relativeTime } from '../times.ts';
import { findingIdOf } from './arguments.ts';

const WHY_CHARS_MAX = 500;

async function opsOf(command: Command): Promise<Ops> {
  return (await connectWith(await configOf(command), { lazy: true })).ops;
}

export async function findings(command: Command): Promise<void> {
  const globals = globalsOf(command);
  const { source, all = false } = command.opts<{ source?: string; all?: boolean }>();
  const found = await (await opsOf(command)).findings({ source, timeoutMs: globals.timeout });
  const shown = found.findings.filter(({ ack }) => all || !ack);
  report(globals, { ...found, findings: shown }, (style) => [
    ...shown.flatMap((finding) => findingLines(finding, style)),
    summaryOf(found, source),
  ]);
}

function findingLines(
  { id, severity, subject, message, ack }: OpsFindings['findings'][number],
  style: Style,
): string[] {
  return [
    `${style[SEVERITY_COLOUR[severity]](severity)} ${style.bold(oneLine(subject))} ${style.dim(id)}`,
    `  ${oneLine(message)}`,
    ...(ack ? [`  Acknowledged by ${ack.by} until ${localTime(ack.until)}: ${oneLine(ack.why)}`] : []),
  ];
}

/** An empty list must not pass for "all clear" when nothing has looked. */
function summaryOf({ findings: all, sources }: OpsFindings, source: string | undefined): string {
  const [oldest] = sources.toSorted((a, b) => Date.parse(a.at) - Date.parse(b.at));
  if (!oldest)
    return `${source ? `No source named ${oneLine(source)}` : 'No ops agent'} has run yet. Try \`cpr ops run digest\`.`;
  const acknowledged = all.filter(({ ack }) => ack).length;
  const unlisted = sources.reduce((sum, { total }) => sum + total, 0) - all.length;
  return [
    `${counted(all.length - acknowledged, 'open finding')} and ${acknowledged} acknowledged, from ${counted(sources.length, 'source')}.`,
    `The oldest result is that of ${oldest.source}, ${relativeTime(oldest.at, Date.now())}.`,
    ...(unlisted > 0
      ? [`${unlisted} more are only on their agent's host: \`cpr ops run NAME --dry-run --json\`.`]
      : []),
  ].join(' ');
}

export async function ack(command: Command): Promise<void> {
  refuseInsideRun();
  const id = findingIdOf(command);
  const { for: forMs, why } = command.opts<{ for: number; why: string }>();
  if (why.trim() === '' || why.length > WHY_CHARS_MAX)
    throw new MeshError('usage', `--why needs a reason, of up to ${WHY_CHARS_MAX} characters.`);
  const globals = globalsOf(command);
  const result = await (await opsOf(command)).ack(id, forMs, why, { timeoutMs: globals.timeout });
  const what = oneLine(result.finding ? `${id} (${result.finding.subject})` : id);
  report(globals, { ok: true, ...result }, () => [
    forMs === 0 ? `${what} is open again.` : `${what} is acknowledged until ${localTime(result.ack.until)}.`,
    "Its report changes at its agent's next run.",
  ]);
}

export async function forget(command: Command): Promise<void> {
  refuseInsideRun();
  const [source = ''] = command.args;
  const globals = globalsOf(command);
  if (!isName(source) || !(await (await opsOf(command)).forget(source, { timeoutMs: globals.timeout })))
    throw new MeshError('not_found', `There is no source ${oneLine(source)}.`, { nextStep: 'cpr ops findings --json' });
  report(globals, { ok: true, source }, () => [`The findings of ${source} are dropped.`]);
}
