import type { Command } from 'commander';
import { addExamples } from '../help.ts';

export function addHaltCommands(program: Command): void {
  const halt = program
    .command('halt')
    .description('Stop every run on every host, and start none until resume.')
    .option('--reason <text>', 'Why, for whoever finds it halted. Up to 200 characters.')
    .option('--local', 'Halt only this host. Needs no server.')
    .action(async () => (await import('../cron/halt.ts')).halt(halt));
  addExamples(halt, ['halt --reason "spend is running away"', 'halt --local']);
  const resume = program
    .command('resume')
    .description('End a halt.')
    .option('--local', "End this host's own halt. Needs no server.")
    .action(async () => (await import('../cron/halt.ts')).unhalt(resume));
  addExamples(resume, ['resume', 'resume --local']);
}
