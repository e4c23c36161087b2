import { resolve } from 'node:path';
import { refuseInsideRun } from '@agent-cpr/client';
import { fixFinding, openContext, type FixResult } from '@agent-cpr/ops';
import type { Command } from 'commander';
import { globalsOf } from '../globals.ts';
import { report } from '../output.ts';
import { clean } from '../style.ts';
import { findingIdOf, opsSettingsOf } from './arguments.ts';

const OUTCOMES: Record<FixResult['outcome'], string> = {
  planned: 'This is a dry run: no pull request was opened.',
  created: 'Opened',
  updated: 'Updated',
  unchanged: 'Already proposed:',
  in_repo: 'The repo has this already. Deploy it, and the finding goes with the next facts.',
};

export async function fix(command: Command): Promise<void> {
  refuseInsideRun();
  const id = findingIdOf(command);
  const { dryRun = false, tokenFile } = command.opts<{ dryRun?: boolean; tokenFile?: string }>();
  const { context, close } = openContext('fix', { ...(await opsSettingsOf(command)), isDryRun: dryRun });
  const result = await fixFinding(context, id, tokenFile && resolve(tokenFile)).finally(close);
  report(globalsOf(command), { ok: true, id, ...result }, (style) => [
    style.bold(clean(`${result.title}, in ${result.path} of ${result.repo}`)),
    ...result.diff.map((line) => clean(line)),
    clean(`${OUTCOMES[result.outcome]} ${result.pull?.url ?? ''}`.trim()),
  ]);
}
