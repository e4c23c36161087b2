import { rename } from 'node:fs/promises';
import type { Collected, Found, OpsContext, Source } from '../../core/types.ts';
import { hasCluster } from '../cluster.ts';
import { baselinePath, readBaseline, writeBaseline } from './baseline.ts';
import { runScan, SCAN_MS_MAX } from './run.ts';
import { readScan } from './scan.ts';
import { localDayNumber, triage, type Entry } from './triage.ts';

const GAPS: Found = {
  rule: 'scan-gaps',
  subject: 'Kubescape',
  severity: 'info',
  message: 'It could not list some kinds, such as Secrets, so these were not checked.',
};

export const kubescapeSource: Source = {
  name: 'kubescape',
  timeoutMs: SCAN_MS_MAX + 60_000,
  isConfigured: (context) => context.input !== undefined || (hasCluster(context) && context.settings.kubescape.enabled),
  collect,
};

async function collect(context: OpsContext): Promise<Collected> {
  const scan = context.input === undefined ? await runScan(context) : await readScan(context.input);
  const path = baselinePath(context.stateFolder, scan.target);
  const baseline = await readBaseline(path);
  const today = localDayNumber(context.nowMs);
  const entries = triage(baseline ?? [], scan, today, context.settings.kubescape.baseline_days);
  if (!context.isDryRun) {
    context.signal.throwIfAborted();
    if (!baseline) await rename(path, `${path}.damaged`);
    await writeBaseline(path, entries);
  }
  const open = entries
    .filter(({ isFixed }) => !isFixed)
    .map((entry): Found => ({ ...findingOf(entry), status: entry.firstDay === today ? 'new' : 'known' }));
  return {
    found: scan.hasGaps ? [...open, GAPS] : open,
    fixed: entries.filter(({ isFixed }) => isFixed).map(findingOf),
    done: baseline ? [] : [`Set the damaged ${path} aside, and start a new baseline.`],
  };
}

function findingOf({ control, resource, severity, message }: Entry): Found {
  return { rule: control, subject: resource, severity, message };
}
