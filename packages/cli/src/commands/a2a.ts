import type { Command } from 'commander';
import { globalsOf, type Globals } from '../globals.ts';
import { addExamples } from '../help.ts';
import { launchInPlace } from '../take-over.ts';

const PROGRAMS = [
  ['a2a', 'Send and receive messages and tasks between agents.', ['a2a --help', 'a2a peek --project demo']],
  ['a2a-spawn', 'Start a coding agent in the background.', ['a2a-spawn --cli claude --id alice --kit-file alice.kit']],
] as const;

export function addA2aCommands(program: Command): void {
  for (const [name, description, examples] of PROGRAMS) {
    const command = program
      .command(name)
      .description(description)
      .argument('[arguments...]', `See \`cpr ${name} --help\`.`)
      .allowUnknownOption()
      // The launcher starts these by itself, unless flags of cpr come before the name.
      .action(() => launchInPlace(name, ownArguments(name, globalsOf(command))));
    addExamples(command, examples);
  }
  const link = program
    .command('link')
    .description('Make a2a, a2a-spawn, report-issue and publish-post available by their own names. Overwrites nothing.')
    .argument('[dir]', 'A folder on your PATH.', '~/.local/bin')
    .action(async (folder: string) => (await import('../link.ts')).link(folder, globalsOf(link)));
  addExamples(link, ['link', 'link /usr/local/bin']);
}

/** Before the name, --as is a login of the mesh. After it, it is an agent on the bus. */
function ownArguments(name: string, { nats, config, json }: Globals): string[] {
  const words = process.argv.slice(2);
  const start = words.indexOf(name);
  const before = words.slice(0, start).flatMap((word) => word.split(/=(.*)/s, 2));
  if (before.includes('--as')) process.env.CPR_AS = before[before.indexOf('--as') + 1];
  const carried = [nats && `--nats=${nats}`, config && `--config=${config}`, json && '--json'];
  return [...(name === 'a2a' ? carried.flatMap((flag) => flag || []) : []), ...words.slice(start + 1)];
}
