import { join } from 'node:path';
import { OPS_LIMITS, type GateResult } from '@agent-cpr/calls';
import { readText, writeAtomically } from '@agent-cpr/files';
import { stateFolderOf } from './context.ts';
import { settingsPath } from './settings.ts';
import type { OpsContext } from './types.ts';

export function reportsFolderOf({ config, settings }: Pick<OpsContext, 'config' | 'settings'>): string {
  const { reports_folder: typed } = settings;
  return typed ? settingsPath(settings, typed) : join(stateFolderOf(config, settings), 'reports');
}

/** Through the gate, or with none to a file. Neither is written when nothing has changed. */
export async function publishReport(
  context: OpsContext,
  report: { name: string; title: string; body: string; is_clean: boolean },
): Promise<GateResult> {
  const { issues: gate } = context.settings.gates;
  if (gate !== undefined) return context.askGate(gate, { op: 'report', ...report });
  const where = join(reportsFolderOf(context), `${report.name}.md`);
  const old = await readText(where, 4 * OPS_LIMITS.reportChars).catch(() => undefined);
  if (old?.text === report.body) return { outcome: 'unchanged', where };
  await writeAtomically(where, report.body);
  return { outcome: old ? 'updated' : 'created', where };
}
