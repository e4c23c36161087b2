import { EXIT } from '@agent-cpr/protocol';
import type { Command } from 'commander';
import { diagnosisLines } from '../diagnosis.ts';
import { globalsOf } from '../globals.ts';
import { addExamples } from '../help.ts';
import { cprCommand } from '../invocation.ts';
import { raiseExitStatus, report } from '../output.ts';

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
