import { readFileSync } from 'node:fs';
import { COMMAND_NAMES, commands } from '@agent-cpr/protocol';
import { expect, test } from 'vitest';
import { addEveryCommand } from '../../packages/cli/src/program.ts';
import { rootProgram } from '../../packages/cli/src/root.ts';
import { readOrder } from '../../packages/cli/src/recovery/command-line.ts';
import { callReference, CALLS_FILE, commandReference, REFERENCE_FILE } from '../../scripts/reference.ts';

test('docs/commands.md matches the command table', async () => {
  expect(readFileSync(REFERENCE_FILE, 'utf8'), 'Run: npx tsx scripts/reference.ts').toBe(await commandReference());
});

test('docs/calls.md matches the table of calls', async () => {
  expect(readFileSync(CALLS_FILE, 'utf8'), 'Run: npx tsx scripts/reference.ts').toBe(await callReference());
});

test('every example in the help is a valid command line', () => {
  for (const name of COMMAND_NAMES)
    for (const example of commands[name].examples) {
      const program = addEveryCommand(rootProgram());
      const command = program.commands.find((one) => one.name() === name)!.action(() => undefined);
      program.parse(example.split(' '), { from: 'user' });
      expect(readOrder(name, command)).toEqual({ agents: expect.arrayContaining(['rune']), params: expect.anything() });
    }
});
