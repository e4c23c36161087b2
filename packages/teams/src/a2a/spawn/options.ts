import { wrongUse } from '../failure.ts';
import { CLIS, isCli, type Cli } from './clis.ts';

export interface SpawnOptions {
  cli: Cli;
  id: string;
  kitFile: string;
  model?: string;
  provider?: string;
  project?: string;
  log?: string;
  runAs?: string;
  timeoutS?: number;
  budgetUsd?: number;
}

const CLI_CHOICES = Object.keys(CLIS).join('|');

export const SPAWN_HELP = `usage: a2a-spawn --cli ${CLI_CHOICES} --id NAME --kit-file FILE [options]

Starts an agent in the background and prints its pid. What the agent starts ends with it.

  --model M            the model
  --provider P         the provider (pi only)
  --project NAME       becomes A2A_PROJECT for the agent
  --log FILE           default: ~/.local/state/agent-cpr/a2a-logs/PROJECT/NAME.log
  --timeout SECS       end the agent after this long
  --max-budget-usd X   end it at this cost (claude only)
  --run-as USER        default: you; for claude under root, the user "agent" if there is one
`;

const FLAGS = ['cli', 'id', 'kit-file', 'model', 'provider', 'project', 'log', 'run-as', 'timeout', 'max-budget-usd'];

export function parseSpawnArguments(args: readonly string[]): SpawnOptions | 'help' | 'version' {
  const given = new Map<string, string | undefined>();
  const rest = [...args];
  for (let word = rest.shift(); word !== undefined && word !== '--'; word = rest.shift()) {
    if (word === '-h' || word === '--help') return 'help';
    if (word === '--version') return 'version';
    const [, name = '', attached] = /^--([^=]+)(?:=(.*))?$/s.exec(word) ?? [];
    if (!FLAGS.includes(name)) throw wrongUse(`unknown arg ${word}`);
    const value = attached ?? rest.shift();
    if (value === undefined) throw wrongUse(`--${name} needs a value`);
    // Scripts pass --model "$MODEL" whether or not it is set.
    given.set(name, value || undefined);
  }
  const required = (name: string, hint: string = ''): string => {
    const value = given.get(name);
    if (value === undefined) throw wrongUse(`--${name} required${hint}`);
    return value;
  };
  const positive = (name: string): number | undefined => {
    const value = given.get(name);
    if (value === undefined) return undefined;
    if (!(Number(value) > 0 && Number.isFinite(Number(value)))) throw wrongUse(`--${name} must be a positive number`);
    return Number(value);
  };
  const [cli, id, kitFile] = [required('cli', ` (${CLI_CHOICES})`), required('id'), required('kit-file')];
  if (!isCli(cli)) throw wrongUse(`unknown CLI '${cli}' (expected ${CLI_CHOICES})`);
  const budgetUsd = positive('max-budget-usd');
  if (budgetUsd && !CLIS[cli].hasCostLimit) throw wrongUse(`${cli} has no cost limit — use --timeout`);
  const [model, provider, project, log] = ['model', 'provider', 'project', 'log'].map((name) => given.get(name));
  const runAs = given.get('run-as');
  return { cli, id, kitFile, model, provider, project, log, runAs, timeoutS: positive('timeout'), budgetUsd };
}
