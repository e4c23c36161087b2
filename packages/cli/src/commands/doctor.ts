import { EXIT } from '@agent-cpr/protocol';
import type { Diagnosis } from '@agent-cpr/setup';
import type { Command } from 'commander';
import { globalsOf } from '../globals.ts';
import { addExamples } from '../help.ts';
import { cprCommand } from '../invocation.ts';
import { raiseExitStatus, report } from '../output.ts';
import { labelled, roomOn, type Style } from '../style.ts';

export function addDoctorCommand(program: Command): void {
  const command = program
    .command('doctor')
    .description('Check this host and its mesh. The output is safe to paste in public.')
    .action(async () => {
      const { doctor } = await import('@agent-cpr/setup');
      const globals = globalsOf(command);
      const diagnosis = await doctor({ ...globals, timeoutMs: globals.timeout, program: cprCommand() });
      report(globals, diagnosis, (style) => diagnosisLines(diagnosis, style));
      if (!diagnosis.ok) raiseExitStatus(EXIT.failed);
    });
  addExamples(command, ['doctor', 'doctor --json --timeout 30s']);
}

function diagnosisLines({ checks }: Diagnosis, style: Style): string[] {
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
