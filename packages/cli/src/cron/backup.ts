import type { Command } from 'commander';
import { counted } from '@agent-cpr/protocol';
import { nextStepLines, report } from '../output.ts';
import { localTime } from '../times.ts';
import { openSession } from './session.ts';

export async function backup(command: Command): Promise<void> {
  const { cron, globals, options } = await openSession(command, 'reads');
  const made = await cron.backup(command.args[0] ?? '', { ...options, ...command.opts<{ force?: boolean }>() });
  report(globals, { ok: true, ...made }, () => [
    `Wrote ${counted(made.records, 'record')} to ${made.file}.`,
    'It holds scripts, prompts and output, so keep it private. Keys and config are not in it.',
  ]);
}

export async function restore(command: Command): Promise<void> {
  const { cron, globals, options } = await openSession(command, 'changes');
  const read = await cron.restore(command.args[0] ?? '', options);
  report(globals, { ok: true, ...read }, (style) => [
    `Restored ${counted(read.records, 'record')}, as they were at ${localTime(read.created_at)}.`,
    ...nextStepLines('cpr cron status', globals, style),
  ]);
}
