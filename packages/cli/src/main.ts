import { exitStatusOf, MeshError, messageOf, VERSION } from '@agent-cpr/protocol';
import { CommanderError, type Command } from 'commander';
import { globalsOf } from './globals.ts';
import { flushAndExit, guardOutput, printError, printJsonText, raiseExitStatus } from './output.ts';
import { buildProgram } from './program.ts';

export async function main(args: string[]): Promise<void> {
  guardOutput();
  // Wrong usage can end the parsing before it reaches --json.
  const json = args.slice(0, args.includes('--') ? args.indexOf('--') : undefined).includes('--json');
  let help = '';
  const keep = (text: string): void => void (help += text);
  const program = buildProgram({
    outputError: () => undefined,
    ...(json && { writeOut: keep, writeErr: keep, getOutHasColors: () => false }),
  });
  try {
    await program.parseAsync(args, { from: 'user' });
  } catch (thrown) {
    if (!(thrown instanceof CommanderError && thrown.exitCode === 0)) fail(asMeshError(thrown, program), program, json);
    else if (json) printJsonText(JSON.stringify(thrown.code === 'commander.version' ? { version: VERSION } : { help }));
  }
  await flushAndExit();
}

function fail(error: MeshError, program: Command, json: boolean): void {
  raiseExitStatus(exitStatusOf(error.code));
  if (json) printJsonText(JSON.stringify({ ok: false, error: error.toBody() }));
  else printError(error, globalsOf(program));
}

function asMeshError(thrown: unknown, program: Command): MeshError {
  if (thrown instanceof MeshError) return thrown;
  if (!(thrown instanceof CommanderError)) return new MeshError('failed', messageOf(thrown));
  if (thrown.code === 'commander.help') return new MeshError('usage', 'Name one of the commands that --help lists.');
  const [fault = '', guess] = thrown.message.replace(/^error: /, '').split(/\n\((Did you mean .*)\)$/);
  const known = program.commands.find((command) => command.name() === program.args[0]);
  const sentence = fault.charAt(0).toUpperCase() + fault.slice(1).replace(/\.?$/, '.');
  return new MeshError('usage', sentence, {
    nextStep: guess ?? `See \`cpr ${known ? `${known.name()} ` : ''}--help\`.`,
  });
}
