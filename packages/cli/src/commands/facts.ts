import type { Command } from 'commander';
import { addExamples } from '../help.ts';
import { definerFor } from './define.ts';

export function addFactsCommands(program: Command): void {
  const facts = program.command('facts').description('Publish and read what runs on each host.');
  const define = definerFor(facts, () => import('../facts/index.ts'));
  define('push', 'push', "Collect this host's facts, and publish them. Each part gets 20s or --timeout.", [
    '--dry-run',
    '',
  ])
    .option('--dry-run', 'Print them, and send nothing.')
    .option('--host <name>', "The name to publish under; this host's by default.");
  define('show [host]', 'show', "List the hosts that have facts, or show one host's.", ['', 'nas --json']).option(
    '--ops <file>',
    "The crew's settings; ops.yaml beside the config by default.",
  );
  define('forget <host>', 'forget', 'Drop the facts that a retired host pushed.', ['nas']);
  addExamples(facts, ['facts push', 'facts show']);
}
