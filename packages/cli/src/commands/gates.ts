import type { Command } from 'commander';
import { addExamples } from '../help.ts';
import { launchInPlace } from '../take-over.ts';

/** Without a name, the file is a post. */
export type Publish = (command: Command, file: string, name?: string) => Promise<void>;

/** The checks are large, so they have a bundle of their own, which parses the same words. */
const inOwnBundle: Publish = () => launchInPlace('publish', process.argv.slice(2));

export function addGateCommands(program: Command, publish: Publish = inOwnBundle): void {
  const report: Command = program
    .command('report-issue')
    .description('Keep one rolling issue in step with a Markdown file, through a gate.')
    .argument('<name>', "The report's name.")
    .argument('<file>', 'A file of your own. If its first paragraph is "No findings.", the issue is closed.')
    .action((name: string, file: string) => publish(report, file, name));
  const post: Command = program
    .command('publish-post')
    .description('Open or update the pull request for a post, through a gate.')
    .argument('<file>', 'A Markdown file of your own.')
    .action((file: string) => publish(post, file));
  for (const command of [report, post])
    command
      .option('--gate <name>', 'The gate; by default the one in ops.yaml. With none, a Markdown file is written.')
      .option('--ops <file>', "The ops crew's settings.");
  addExamples(report, ['report-issue backups report.md', 'report-issue backups report.md --gate issues']);
  addExamples(post, ['publish-post zfs-on-a-budget.md']);
}
