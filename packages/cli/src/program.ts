import { isCommandName, VERSION } from '@agent-cpr/protocol';
import { Command, type OutputConfiguration } from 'commander';
import { addA2aCommands } from './commands/a2a.ts';
import { addAlertCommand } from './commands/alert.ts';
import { addBackupCommands } from './commands/backup.ts';
import { addCompletionCommand } from './commands/completion.ts';
import { addConversationCommands } from './commands/conversations.ts';
import { addCronCommands } from './commands/cron.ts';
import { addDoctorCommand } from './commands/doctor.ts';
import { addEventsCommand } from './commands/events.ts';
import { addFleetCommand } from './commands/fleet.ts';
import { addHaltCommands } from './commands/halt.ts';
import { addHermesPluginCommand } from './commands/hermes-plugin.ts';
import { addMcpCommand } from './commands/mcp.ts';
import { addMeshCommands } from './commands/mesh.ts';
import { addPeerCommands } from './commands/peers.ts';
import { addRecoverCommand } from './commands/recover.ts';
import { addRecoveryCommands } from './commands/recovery.ts';
import { addServeCommand } from './commands/serve.ts';
import { addSetupCommands } from './commands/setup.ts';
import { addTeamCommands } from './commands/team.ts';
import { addGlobalOptions } from './globals.ts';
import { addExamples } from './help.ts';
import { styleFor, wantsColour } from './style.ts';

/** The tree of commands. An action awaits all its work, and throws a MeshError to fail. */
export function buildProgram(output: OutputConfiguration = {}, firstWord: string = ''): Command {
  const program = new Command('cpr')
    .description('Diagnose and repair always-on AI agents over NATS.')
    .exitOverride()
    .configureOutput({
      getOutHasColors: () => wantsColour(process.stdout),
      getErrHasColors: () => wantsColour(process.stderr),
      ...output,
    })
    .configureHelp({
      showGlobalOptions: true,
      styleTitle: (title) => styleFor({ isTTY: true }).bold(title),
      subcommandTerm: (command) => `${command.name()} ${command.usage().replace('[options]', '').trim()}`.trim(),
    })
    .helpOption('-h, --help', 'Show this help.');
  addGlobalOptions(program);
  program.version(VERSION, '-V, --version', 'Show the version.');
  // A recovery command, which must start fast, needs none of the others.
  if (isCommandName(firstWord)) addRecoveryCommands(program);
  else addEveryCommand(program);
  return program;
}

function addEveryCommand(program: Command): void {
  addFleetCommand(program.commandsGroup('Diagnose:'));
  addEventsCommand(program);
  addDoctorCommand(program);
  addRecoveryCommands(program);
  addRecoverCommand(program.commandsGroup('Repair:'));
  addPeerCommands(program.commandsGroup('Peers:'));
  addConversationCommands(program);
  addCronCommands(program.commandsGroup('Jobs:'));
  addTeamCommands(program);
  addHaltCommands(program);
  addBackupCommands(program);
  addSetupCommands(program);
  addServeCommand(program);
  addMeshCommands(program);
  addAlertCommand(program);
  addHermesPluginCommand(program);
  addCompletionCommand(program.commandsGroup('Other:'));
  addMcpCommand(program);
  addA2aCommands(program);
  program.helpCommand('help [command]', "Show a command's help.");
  addExamples(program, ['ping rune', 'status rune clomp', 'restart-gateway rune --confirm']);
}
