import { dirname } from 'node:path';
import { expandPath, type KubectlSettings, type SshSettings } from '@agent-cpr/config';
import { ownProgram, shellQuote } from '@agent-cpr/proc';
import { MeshError } from '@agent-cpr/protocol';
import type { MeshConfig } from '../mesh.ts';
import { peerOf, type Via } from '../routes.ts';

export type OnceVia = Exclude<Via, 'nats'>;

/** How to run `agent-cpr NAME --once` for one agent. */
export interface Launch {
  via: OnceVia;
  argv: [string, ...string[]];
  /** For messages: `clomp@mink`, `pod clomp-0` or `this host`. */
  place: string;
}

// ssh keeps the first value of an option: the user's come after the fixed ones, and before the usual ones.
const SSH_FIXED = ['BatchMode=yes', 'RemoteCommand=none', 'ClearAllForwardings=yes'];
// A shared connection would have logged in with another key.
const SSH_USUAL = ['ConnectTimeout=10', 'ServerAliveInterval=5', 'ServerAliveCountMax=3', 'ControlPath=none'];

/** Throws `usage` when the config has no such route to that agent. */
export function planLaunch(settings: MeshConfig, via: OnceVia, agent: string, sender: string | undefined): Launch {
  if (via === 'local') return planLocal(settings, agent, sender);
  const { ssh, kubectl } = peerOf(settings, agent);
  const args = onceArguments(agent, sender);
  if (via === 'ssh' && ssh) return planSsh(ssh, args, dirname(settings.paths?.configFile ?? '.'));
  if (via === 'kubectl' && kubectl) return planKubectl(kubectl, args);
  const example = via === 'ssh' ? 'USER@HOST' : 'POD';
  throw new MeshError('usage', `The config has no ${via} route to ${agent}.`, {
    nextStep: `Add \`peers: { ${agent}: { ${via}: ${example} } }\` to ${settings.paths?.configFile ?? 'the config'}.`,
  });
}

/** A name may start with a dash, and must still not be read as an option. */
function onceArguments(agent: string, sender: string | undefined): string[] {
  const as = sender === undefined ? [] : sender.startsWith('-') ? [`--as=${sender}`] : ['--as', sender];
  return agent.startsWith('-') ? ['--once', ...as, '--', agent] : [agent, '--once', ...as];
}

function planLocal({ name, paths, hasFile }: MeshConfig, agent: string, sender: string | undefined): Launch {
  if (!paths) throw new MeshError('usage', 'The local route needs settings that were loaded from a config.');
  // `agent-cpr NAME --once` takes any name, and would act on this host's gateway under it.
  if (agent !== name)
    throw new MeshError('usage', `This host's agent is ${name}, so ${agent} cannot be reached locally.`, {
      nextStep: `Use another route. If ${agent} does run here, give --config with a file that says \`name: ${agent}\`.`,
    });
  const config = hasFile ? ['--config', paths.configFile] : [];
  const argv: Launch['argv'] = [...ownProgram('agent-cpr'), ...config, ...onceArguments(agent, sender)];
  return { via: 'local', argv, place: 'this host' };
}

/** The config's own text is meant for the shell. Every other word is quoted. */
function shellLine(command: string | string[], args: string[]): string {
  return [...(typeof command === 'string' ? [command.trim()] : command.map(shellQuote)), ...args.map(shellQuote)].join(
    ' ',
  );
}

function planSsh(ssh: SshSettings, args: string[], folder: string): Launch {
  const { host, user, port, identity_file, config_file, options = {}, command = 'agent-cpr' } = ssh;
  const file = (flag: string, path: string | undefined): string[] =>
    path === undefined ? [] : [flag, expandPath(path, folder, process.env)];
  const settings = [
    ...SSH_FIXED,
    ...Object.entries(options).map(([name, value]) => `${name}=${value}`),
    ...(identity_file === undefined ? [] : ['IdentitiesOnly=yes']),
    ...SSH_USUAL,
  ];
  const flags = [
    ...file('-F', config_file),
    ...file('-i', identity_file),
    ...settings.flatMap((setting) => ['-o', setting]),
    ...(port === undefined ? [] : ['-p', String(port)]),
  ];
  const destination = user === undefined ? host : `${user}@${host}`;
  return {
    via: 'ssh',
    argv: ['ssh', '-T', '-a', '-x', ...flags, '--', destination, shellLine(command, args)],
    place: port === undefined ? destination : `${destination} port ${port}`,
  };
}

function planKubectl({ pod, command = ['agent-cpr'], ...where }: KubectlSettings, args: string[]): Launch {
  const flags = (['context', 'namespace', 'container'] as const).flatMap((flag) =>
    where[flag] === undefined ? [] : `--${flag}=${where[flag]}`,
  );
  const remote = typeof command === 'string' ? ['sh', '-c', shellLine(command, args)] : [...command, ...args];
  return { via: 'kubectl', argv: ['kubectl', 'exec', '-i', ...flags, pod, '--', ...remote], place: `pod ${pod}` };
}
