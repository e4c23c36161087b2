import { readText } from '@agent-cpr/files';
import { checkShape, dottedPath, MeshError, parseJson, shortened } from '@agent-cpr/protocol';
import type { Found } from '../../core/types.ts';
import { reportSchema, type ControlResult, type ControlSummary, type KubescapeReport } from './format.ts';
import { foldedId } from './resources.ts';

const SCAN_BYTES_MAX = 128 * 2 ** 20;
const NAME_CHARS_MAX = 300;
const LEVELS = [
  { name: 'Critical', scoreMin: 9, severity: 'critical' },
  { name: 'High', scoreMin: 7, severity: 'warning' },
  { name: 'Medium', scoreMin: 4, severity: 'warning' },
  { name: 'Low', scoreMin: 1, severity: 'info' },
] as const;

export interface Failure extends Pick<Found, 'severity' | 'message'> {
  control: string;
  resource: string;
}

export interface Scan {
  /** The cluster's name, or nothing for a scan of files. */
  target: string;
  /** By `pairKey`. */
  failures: Map<string, Failure>;
  /** The pairs that were listed with no verdict. */
  skipped: Set<string>;
  /** Each control that the scan names, and whether it was evaluated. */
  controls: Map<string, boolean>;
  resources: Set<string>;
  /** Kubescape could not list some kinds. */
  hasGaps: boolean;
}

export function pairKey({ control, resource }: Pick<Failure, 'control' | 'resource'>): string {
  return `${control} ${resource}`;
}

/** `name` stands for the file in messages. A scan that is empty or damaged throws. */
export async function readScan(path: string, name: string = path): Promise<Scan> {
  const text = (await readText(path, SCAN_BYTES_MAX))?.text;
  if (text === undefined) throw unusable(name, 'does not exist');
  const json = parseJson(text);
  if (json === undefined) throw unusable(name, text.trim() ? 'is cut short, or is not JSON in UTF-8' : 'is empty');
  return scanOf(json, name);
}

export function scanOf(json: unknown, name: string): Scan {
  const parsed = checkShape(reportSchema, json);
  if (!parsed.success)
    throw unusable(
      name,
      `is not a Kubescape scan in format v2 (at ${dottedPath(parsed.error.issues[0]?.path ?? []) || 'the top'})`,
    );
  const report = parsed.data;
  const scan = gatherResults(report);
  if (![...scan.controls.values()].includes(true)) throw unusable(name, 'holds no evaluated resource');

  for (const [control, { status, statusInfo }] of Object.entries(report.summaryDetails?.controls ?? {})) {
    if (status === 'failed' && scan.failures.size === 0 && !scan.controls.has(control))
      throw unusable(name, `says that ${shortened(control, NAME_CHARS_MAX)} failed, but its results are missing`);
    const hasNothingToFail = status === 'irrelevant' || status === 'passed';
    if (statusInfo?.subStatus === 'notEvaluated') scan.controls.set(control, false);
    else if (!scan.controls.has(control)) scan.controls.set(control, hasNothingToFail);
  }
  for (const control of report.scanCoverage?.notEvaluatedControls ?? []) scan.controls.set(control, false);
  return scan;
}

function gatherResults({
  results,
  resources,
  summaryDetails,
  scanCoverage,
  metadata,
  clusterName,
}: KubescapeReport): Scan {
  const objects = new Map(resources?.map(({ resourceID, object }) => [resourceID, object]));
  const scan: Scan = {
    target: metadata?.targetMetadata?.clusterContextMetadata?.contextName || clusterName || '',
    failures: new Map(),
    skipped: new Set(),
    controls: new Map(),
    resources: new Set(),
    hasGaps: Boolean(scanCoverage?.degraded || scanCoverage?.failedGVRPulls?.length),
  };
  for (const { resourceID, controls } of results ?? []) {
    const resource = foldedId(resourceID, objects.get(resourceID));
    scan.resources.add(resource);
    for (const result of controls ?? []) {
      const pair = { control: result.controlID, resource };
      const verdict = verdictOf(result);
      scan.controls.set(pair.control, verdict !== undefined || scan.controls.get(pair.control) === true);
      if (verdict === undefined) scan.skipped.add(pairKey(pair));
      if (verdict === 'failed')
        scan.failures.set(pairKey(pair), { ...pair, ...describe(result, summaryDetails?.controls?.[pair.control]) });
    }
  }
  return scan;
}

function verdictOf({ status, rules }: ControlResult): 'passed' | 'failed' | undefined {
  if (status) return status === 'passed' || status === 'failed' ? status : undefined;
  // In 2022 only rules had a status, and one with an exception still said "failed".
  if (rules?.some((rule) => rule.status === 'failed' && !rule.exception?.length)) return 'failed';
  return rules?.length && rules.every((rule) => rule.status === 'passed' || rule.status === 'failed')
    ? 'passed'
    : undefined;
}

function describe(result: ControlResult, summary: ControlSummary | undefined): Pick<Failure, 'severity' | 'message'> {
  const level =
    LEVELS.find(({ name }) => name.toLowerCase() === result.severity?.toLowerCase()) ??
    LEVELS.find(({ scoreMin }) => (summary?.scoreFactor ?? 0) >= scoreMin);
  const name = (result.name || summary?.name || result.controlID).slice(0, NAME_CHARS_MAX);
  return { severity: level?.severity ?? 'warning', message: `${name} (${level?.name ?? 'Unknown'})` };
}

function unusable(name: string, fault: string): MeshError {
  return new MeshError('failed', `${name} ${fault}.`, {
    nextStep: 'Scan again with --format json --format-version v2 --output FILE.',
  });
}
