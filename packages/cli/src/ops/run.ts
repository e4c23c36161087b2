import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { OPS_AGENTS, runOpsAgent, type OpsAgent, type OpsRun } from '@agent-cpr/ops';
import { counted, EXIT, likelyMeant, MeshError } from '@agent-cpr/protocol';
import type { Command } from 'commander';
import { globalsOf } from '../globals.ts';
import { raiseExitStatus, report, warn } from '../output.ts';
import { clean, oneLine, type Style } from '../style.ts';
import { opsSettingsOf } from './arguments.ts';

const FINDINGS_SHOWN = 20;

export async function run(command: Command): Promise<void> {
  const agent = agentNamed(command.args[0] ?? '');
  const { input, dryRun = false } = command.opts<{ input?: string; dryRun?: boolean }>();
  if (input !== undefined && !agent.takesInput) throw new MeshError('usage', `${agent.name} takes no --input.`);
  if (input !== undefined && !existsSync(input))
    throw new MeshError('usage', `There is no file ${input}.`, { nextStep: 'Correct --input.' });
  const globals = globalsOf(command);
  const options = { ...(await opsSettingsOf(command)), isDryRun: dryRun, input: input && resolve(input) };
  const result = await runOpsAgent(agent, options);
  if (!result.ok) raiseExitStatus(EXIT.failed);
  report(globals, { ...result, dry_run: dryRun }, (style) => runLines(result, dryRun, style));
  warn(globals, result.warnings);
}

function agentNamed(name: string): OpsAgent {
  const agent = OPS_AGENTS.find((one) => one.name === name.toLowerCase());
  if (agent) return agent;
  const names = OPS_AGENTS.map((one) => one.name);
  const meant = likelyMeant(name, names);
  throw new MeshError('usage', `There is no ops agent ${oneLine(name)}.`, {
    nextStep: meant ? `Did you mean ${meant}?` : `The agents are ${names.join(', ')}.`,
  });
}

function runLines({ agent, reports, sources, findings, done }: OpsRun, isDryRun: boolean, style: Style): string[] {
  if (sources.every(({ state }) => state === 'not_set_up'))
    return [
      `${agent} has nothing to look at yet. Its page, linked from docs/ops.md, says what it needs in ops.yaml.${agentNamed(agent).takesInput ? ' Or give it --input FILE.' : ''}`,
    ];
  const isPrinted = isDryRun && reports.some(({ body }) => body !== undefined);
  const isPublished = reports.some(({ published }) => published);
  const shown = isPrinted ? [] : findings.filter(({ rule }) => !isPublished || rule === 'source-failed');
  const lines = [
    ...reports.flatMap(({ name, body, published, error, open }) => {
      if (body === undefined) return reports.length > 1 ? [`${name}: not set up.`] : [];
      if (isDryRun) return [clean(body)];
      const head = `${name}: ${counted(open, 'finding')}`;
      if (!published) return [style.red(oneLine(`${head}, not published. ${error ?? ''}`))];
      return [oneLine(`${head}; ${[published.outcome, published.where, published.detail].filter(Boolean).join(' ')}`)];
    }),
    ...shown
      .slice(0, FINDINGS_SHOWN)
      .map(({ rule, subject, message }) => style.yellow(oneLine(`${rule} ${subject}: ${message}`))),
    ...done.map((line) => oneLine(line)),
  ];
  return lines.length > 0 ? lines : [`${agent} had nothing to do.`];
}
