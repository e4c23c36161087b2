import { dirname } from 'node:path';
import { loadConfig, pathsFor, type Config, type ConfigFlags, type WebRecord } from '@agent-cpr/config';
import { shellQuote } from '@agent-cpr/proc';

export type CommandWriter = (words: string) => string;

/** Writes commands that reach `servers` from a terminal that may or may not have this one's variables. */
export async function commandWriter(program: string, flags: ConfigFlags, servers: string[]): Promise<CommandWriter> {
  const { env } = process;
  const wanted = servers.join(',');
  const configs = [
    await loadConfig({ config: flags.config }),
    await loadConfig({ config: flags.config }, { ...env, NATS_URL: '' }),
  ];
  const prefix = env.CPR_HOME ? [`CPR_HOME=${shellQuote(dirname(pathsFor(env).configFile))}`] : [];
  const suffix = [
    ...(flags.config ? ['--config', pathsFor(env, flags.config).configFile] : []),
    ...(configs.every(({ nats }) => nats.servers.join(',') === wanted) ? [] : ['--nats', wanted]),
  ];
  return (words) => [...prefix, program, words, ...suffix.map(shellQuote)].join(' ');
}

export function practiceTour(cpr: CommandWriter, runePid: number, wasAskedFor: boolean): string[] {
  return [
    `${wasAskedFor ? '' : 'No Hermes was found here. '}rune and clomp are practice agents: real daemons over make-believe`,
    'gateways that talk to no model and no chat. Break them freely; the next start makes them anew.',
    '',
    'Try these from this folder, in a second terminal. Look around:',
    `  ${cpr('ping rune')}`,
    `  ${cpr('status rune')}`,
    `  ${cpr('sessions clomp')}`,
    `  ${cpr('fleet')}`,
    "Freeze rune's gateway. Its daemon notices within seconds, restarts it, and keeps a record:",
    `  kill -STOP ${runePid}`,
    `  ${cpr('status rune')}`,
    `  ${cpr('events')}`,
    'Or restart one yourself:',
    `  ${cpr('restart-gateway clomp --confirm')}`,
  ];
}

export function jobTour(cpr: CommandWriter): string[] {
  return [
    'Schedule a job, and see its runs. It is kept for the next start, until `cron remove hello`:',
    `  ${cpr('cron add hello --schedule "every 10s" --script date')}`,
    `  ${cpr('cron runs hello')}`,
  ];
}

export function peerTour(cpr: CommandWriter): string[] {
  return ['Ask an agent something, as a peer would:', `  ${cpr('ask clomp hi')}`];
}

export function realTour(cpr: CommandWriter, { name, gateway, watch }: Config): string[] {
  return [
    `${name} looks after ${gateway.kind === 'hermes' ? `the Hermes in ${gateway.home}` : 'the gateway in your config'}.`,
    `It ${watch.heal ? 'restarts a dead or deaf gateway by itself' : 'changes nothing unless asked'}, and Ctrl-C leaves the gateway as it is.`,
    '',
    'Try these from this folder, in a second terminal:',
    ...['ping', 'status', 'logs'].map((command) => `  ${cpr(`${command} ${name}`)}`),
  ];
}

export function webTour(page: WebRecord | undefined): string[] {
  if (!page) return [];
  const token = page.token_file ? [`Its buttons ask for the token in ${page.token_file}`] : [];
  return [`The web page is at ${page.url}`, ...token];
}
