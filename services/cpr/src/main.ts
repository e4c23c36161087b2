import { parseArgs } from 'node:util';
import { loadConfig } from '@agent-cpr/config';
import { EXIT, isName, MeshError, messageOf, NAME_RULE, UNPROVEN, VERSION } from '@agent-cpr/protocol';
import { exitWithError } from '@agent-cpr/runtime';
import { runDaemon } from './daemon.ts';
import { serveOnce } from './serving/once.ts';
import { favourMemory } from './v8-settings.ts';

const HELP = `Usage: agent-cpr [NAME] [options]

Serves recovery requests for one agent's gateway on agents.cpr.NAME.
NAME comes from the config, else from your user name. SIGHUP reloads the config.

Options:
  --nats URL[,URL]   the servers (default: NATS_URL, the config, nats://127.0.0.1:4222)
  --hermes-home DIR  the Hermes home (default: HERMES_HOME, the config, ~/.hermes)
  --config FILE      the config (default: $CPR_HOME/config.yaml, ~/.config/agent-cpr/config.yaml)
  --once             serve one request from stdin, without NATS
  --as SENDER        with --once: apply the config's allow list to this sender
  -h, --help         show this text
  -V, --version      show the version

Examples:
  agent-cpr rune --nats nats://127.0.0.1:4222
  echo '{"command": "status"}' | agent-cpr rune --once`;

const OPTIONS = {
  nats: { type: 'string' },
  'hermes-home': { type: 'string' },
  config: { type: 'string' },
  once: { type: 'boolean' },
  as: { type: 'string' },
  help: { type: 'boolean', short: 'h' },
  version: { type: 'boolean', short: 'V' },
} as const;

const usage = (message: string): MeshError => new MeshError('usage', message, { nextStep: 'See: agent-cpr --help' });

export async function main(args: string[]): Promise<void> {
  try {
    process.exit(await run(args));
  } catch (error) {
    exitWithError('agent-cpr', error);
  }
}

async function run(args: string[]): Promise<number> {
  const { values, positionals } = parseOptions(args);
  if (values.help ?? values.version) {
    process.stdout.write(`${values.help ? HELP : VERSION}\n`);
    return EXIT.done;
  }
  if (positionals.length > 1) throw usage('Give at most one name: a daemon serves one agent.');
  if (values.as !== undefined && !values.once) throw usage('--as goes with --once.');
  if (values.as !== undefined && values.as !== UNPROVEN && !isName(values.as))
    throw usage(`--as takes a name: ${NAME_RULE}.`);
  if (values.once && process.stdin.isTTY)
    throw usage(`--once reads a request from stdin, as in: echo '{"command": "status"}' | agent-cpr --once`);

  const flags = { name: positionals[0], nats: values.nats, config: values.config, hermesHome: values['hermes-home'] };
  const config = await loadConfig(flags);
  if (values.once) return serveOnce(config, values.as);
  favourMemory();
  await runDaemon(config, () => loadConfig(flags));
  return EXIT.done;
}

function parseOptions(
  args: string[],
): ReturnType<typeof parseArgs<{ options: typeof OPTIONS; allowPositionals: true }>> {
  try {
    return parseArgs({ args, options: OPTIONS, allowPositionals: true });
  } catch (error) {
    throw usage(`${messageOf(error).split('. ')[0] ?? ''}.`);
  }
}
