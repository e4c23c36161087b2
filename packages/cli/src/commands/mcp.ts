import { createRequire } from 'node:module';
import { ownProgram } from '@agent-cpr/proc';
import type { Command } from 'commander';
import { globalsOf } from '../globals.ts';
import { addExamples } from '../help.ts';

interface Launcher {
  launch(name: string, args: string[]): void;
}

export function addMcpCommand(program: Command): void {
  const command = program
    .command('mcp')
    .description('Offer recovery, the fleet, the ladder and jobs as MCP tools, on stdio.')
    .action(() => {
      const { nats, config, as, timeout } = globalsOf(command);
      const args = Object.entries({ nats, config, as, 'timeout-ms': timeout }).flatMap(([flag, value]) =>
        value === undefined ? [] : `--${flag}=${value}`,
      );
      // The server is a bundle of its own. It takes over this process, and ends it.
      const [, launcher = '', name = ''] = ownProgram('mcp');
      (createRequire(import.meta.url)(launcher) as Launcher).launch(name, args);
      return new Promise<void>(() => undefined);
    });
  addExamples(command, ['mcp', 'mcp --config ~/.config/agent-cpr/config.yaml']);
}
