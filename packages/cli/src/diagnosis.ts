import type { Diagnosis } from '@agent-cpr/setup';
import { labelled, roomOn, type Style } from './style.ts';

export function diagnosisLines({ checks }: Diagnosis, style: Style): string[] {
  const paints = { failed: style.red, warning: style.yellow, skipped: style.dim, ok: style.green };
  const statusWidth = 'warning  '.length;
  const nameWidth = Math.max(...checks.map(({ check }) => check.length)) + 2;
  const lines = checks.flatMap(({ check, status, message, fix }) => [
    ...labelled(paints[status](status.padEnd(statusWidth)) + check.padEnd(nameWidth), message, roomOn(process.stdout)),
    ...(fix ? [`${' '.repeat(statusWidth + nameWidth)}${style.dim('fix:')} ${style.cyan(fix)}`] : []),
  ]);
  const counts = Object.keys(paints).map((kind) => `${kind}: ${checks.filter(({ status }) => status === kind).length}`);
  return [...lines, '', counts.join(', ')];
}
