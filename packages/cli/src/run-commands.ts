import { exitStatusOf, VERSION, type MeshError } from '@agent-cpr/protocol';
import { CommanderError, type Command } from 'commander';
import { globalsOf } from './globals.ts';
import { flushAndExit, guardOutput, printError, printJsonText, raiseExitStatus } from './output.ts';
import { rootProgram } from './root.ts';
import { warnOfSudo } from './sudo.ts';
import { commandError } from './usage.ts';

/** Parses the arguments against these commands, runs the one that they name, and exits. */
export async function runCommands(args: string[], addCommands: (program: Command) => void): Promise<void> {
  guardOutput();
  // Wrong usage can end the parsing before it reaches --json.
  const json = args.slice(0, args.includes('--') ? args.indexOf('--') : undefined).includes('--json');
  let help = '';
  const keep = (text: string): void => void (help += text);
  const program = rootProgram({
    outputError: () => undefined,
    ...(json && { writeOut: keep, writeErr: keep, getOutHasColors: () => false }),
  });
  addCommands(program);
  try {
    await program.parseAsync(args, { from: 'user' });
  } catch (thrown) {
    if (!(thrown instanceof CommanderError && thrown.exitCode === 0))
      fail(commandError(thrown, program), program, json);
    else if (json) printJsonText(JSON.stringify(thrown.code === 'commander.version' ? { version: VERSION } : { help }));
  }
  await flushAndExit();
}

function fail(error: MeshError, program: Command, json: boolean): void {
  raiseExitStatus(exitStatusOf(error.code));
  if (json) printJsonText(JSON.stringify({ ok: false, error: error.toBody() }));
  else printError(error, globalsOf(program));
  if (error.code !== 'usage') warnOfSudo({ ...globalsOf(program), json });
}
