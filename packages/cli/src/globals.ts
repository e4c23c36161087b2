import { loadConfig, type Config, type ConfigFlags } from '@agent-cpr/config';
import { DURATION_RULE, parseDuration } from '@agent-cpr/protocol';
import { InvalidArgumentError, type Command } from 'commander';

/** The flags that every command takes, before or after its name. */
export interface Globals {
  json?: boolean;
  /** In milliseconds. */
  timeout?: number;
  nats?: string;
  config?: string;
  as?: string;
  /** Only the recovery commands take it. */
  via?: string;
}

export function addGlobalOptions(program: Command): void {
  program
    .option('--json', 'Print one JSON value, and nothing else.')
    .option('--timeout <duration>', 'How long to wait for each reply, such as 30s or 5m.', parseTimeout)
    .option('--nats <url>', 'The NATS server; separate several with commas.')
    .option('--config <file>', 'The config file.')
    .option('--as <name>', 'Send as this name, on the subject that proves it.');
}

export function globalsOf(command: Command): Globals {
  return command.optsWithGlobals<Globals>();
}

/** The config that this command line means. `more` holds the command's own flags. */
export function configOf(command: Command, more: ConfigFlags = {}): Promise<Config> {
  const { nats, config, as } = globalsOf(command);
  return loadConfig({ nats, config, as, ...more });
}

function parseTimeout(text: string): number {
  const ms = parseDuration(text) ?? parseDuration(`${text}s`);
  if (!ms) throw new InvalidArgumentError(`It must be above zero: seconds, or ${DURATION_RULE}.`);
  return ms;
}
