import type { SourceResult } from '@agent-cpr/calls';
import { dayOf, counted } from '@agent-cpr/protocol';
import type { Found, Source } from '../core/types.ts';

/** The scan runs after the digest, so its result is nearly a day old when all is well. */
const AGE_MS_MAX = 26 * 3_600_000;

export function summarizeScan(result: SourceResult | undefined, oldestMs: number): Found[] {
  const found = (rule: string, severity: Found['severity'], message: string): Found[] => [
    { rule, subject: 'kubescape', severity, message },
  ];
  if (!result) return found('scan-old', 'warning', 'No scan has run yet. Run cpr ops run kubescape.');
  const atMs = Date.parse(result.at);
  const triaged = result.findings.filter(({ status }) => status !== undefined);
  const fresh = triaged.filter(({ status }) => status === 'new').length;
  const isCut = result.total > result.findings.length;
  const summary = `${isCut ? 'At least ' : ''}${counted(triaged.length, 'failed control')}, ${fresh} of them new. See its report.`;
  return [
    ...(atMs < oldestMs ? found('scan-old', 'warning', `No scan since ${dayOf(atMs)}.`) : []),
    ...(result.is_whole ? [] : found('scan-failed', 'warning', 'The last scan failed, wholly or in part.')),
    ...(triaged.length > 0 ? found('scan-findings', fresh > 0 ? 'warning' : 'info', summary) : []),
  ];
}

export const kubescapeSummarySource: Source = {
  name: 'kubescape-summary',
  isConfigured: ({ settings: { digest, kubernetes, kubescape } }) =>
    digest.kubescape.max_age !== undefined || (kubernetes !== undefined && kubescape.enabled),
  async collect(context) {
    const { max_age = AGE_MS_MAX } = context.settings.digest.kubescape;
    return { found: summarizeScan(await context.latest('kubescape'), context.nowMs - max_age) };
  },
};
