import type { Command } from 'commander';
import { globalsOf } from '../globals.ts';
import { addExamples } from '../help.ts';
import { takeOver } from '../take-over.ts';

export function addMcpCommand(program: Command): void {
  const command = program
    .command('mcp')
    .description('Offer recovery, the fleet, the ladder and jobs as MCP tools, on stdio.')
    .action(() => {
      const { nats, config, as, timeout } = globalsOf(command);
      return takeOver('mcp', { nats, config, as, 'timeout-ms': timeout });
    });
  addExamples(command, ['mcp', 'mcp --config ~/.config/agent-cpr/config.yaml']);
}
