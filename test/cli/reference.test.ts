import { readFileSync } from 'node:fs';
import type { Command } from 'commander';
import { expect, test } from 'vitest';
import { addEveryCommand } from '../../packages/cli/src/program.ts';
import { rootProgram } from '../../packages/cli/src/root.ts';
import { GENERATED_PAGES } from '../../scripts/reference.ts';

const read = (path: string) => readFileSync(new URL(`../../${path}`, import.meta.url), 'utf8');

test.for(Object.entries(GENERATED_PAGES))('%s is current', async ([path, generate]) => {
  expect(read(path), 'Run: npx tsx scripts/reference.ts').toBe(await generate());
});

test('the reference has each command, with its flags and an example', () => {
  const sections = read('docs/cli-reference.md').split(/^#+ /m);
  const check = (command: Command, name: string) => {
    const section = sections.find((text) => text.startsWith(`${name}\n`));
    expect(section, name).toBeDefined();
    for (const { long, hidden } of command.options) if (!hidden) expect(section).toContain(long);
    if (command.commands.length === 0) expect(section).toContain(`\n${name}`);
    for (const subcommand of command.commands) check(subcommand, `${name} ${subcommand.name()}`);
  };
  for (const command of addEveryCommand(rootProgram()).commands) check(command, `cpr ${command.name()}`);
});
