import type { InitOptions, InviteOptions } from '@agent-cpr/setup';
import type { Command } from 'commander';
import { globalsOf } from '../globals.ts';
import { addExamples } from '../help.ts';
import { parsePort } from './values.ts';

/** Adds init, invite, join and revoke. */
export function addMeshCommands(program: Command): void {
  program.commandsGroup('Make a mesh:');
  addInit(program);
  addInvite(program);
  addJoin(program);
  addRevoke(program);
}

function addInit(program: Command): void {
  const command = program
    .command('init')
    .description("Make a mesh: keys, this host's config, and a NATS server's.")
    .option('--name <name>', "This host's agent; by default the config's, or your user name.")
    .option('--port <number>', "The server's port; 4222 by default.", parsePort)
    .option('--listen <address>', 'Where the server listens; 127.0.0.1 by default. Beyond loopback it uses TLS.')
    .option('--advertise <host>', 'The name or address that other hosts dial, if it is not that one.')
    .option('--cluster <addresses>', "Three servers' addresses, separated by commas, this host's first.")
    .option('--tls', 'Use TLS on loopback too.')
    .option('--guest', 'Admit clients without credentials, to the plain subject only.')
    .option('--no-guest', 'Stop admitting them.')
    .option('--print-permissions', 'Only print the permissions for a NATS server of your own.')
    .option('--update-permissions', "Only bring this host's server up to this version's permissions, and reload it.")
    .action(async (options: InitOptions & { printPermissions?: boolean; updatePermissions?: boolean }) => {
      const { runInit, printPermissions, runUpdatePermissions } = await import('../mesh/run.ts');
      const action = options.updatePermissions ? runUpdatePermissions : runInit;
      await (options.printPermissions ? printPermissions : action)(globalsOf(command), options);
    });
  addExamples(command, ['init --name rune --listen 10.0.0.5', 'init --cluster 10.0.0.5,10.0.0.6,10.0.0.7']);
}

function addInvite(program: Command): void {
  const command = program
    .command('invite <name>')
    .description('Add an identity, and write the file with which its host joins.')
    .option(
      '--role <role>',
      'agent (the default, also a worker), operator, viewer, worker, orchestrator, team, ops or gate.',
    )
    .option('--orchestrator', "Add a key with which that host's orchestrator stands by.")
    .option('--out <file>', 'Where to write it; NAME.invite by default.')
    .option('--server <name>', "The cluster's server that this host is to run, by name or address.")
    .action(async (name: string, options: InviteOptions) => {
      await (await import('../mesh/run.ts')).runInvite(globalsOf(command), name, options);
    });
  addExamples(command, ['invite clomp', 'invite laptop --role operator']);
}

function addJoin(program: Command): void {
  const command = program
    .command('join <file>')
    .description('Set this host up from an invitation.')
    .action(async (file: string) => {
      await (await import('../mesh/run.ts')).runJoin(globalsOf(command), file);
    });
  addExamples(command, ['join clomp.invite']);
}

function addRevoke(program: Command): void {
  const command = program
    .command('revoke <name>')
    .description('Cut an identity off, and check that it is.')
    .action(async (name: string) => {
      await (await import('../mesh/run.ts')).runRevoke(globalsOf(command), name);
    });
  addExamples(command, ['revoke clomp']);
}
