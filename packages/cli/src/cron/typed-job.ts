import { MeshError } from '@agent-cpr/protocol';

export interface JobFlags extends Record<string, unknown> {
  agentCommand?: string;
  env?: string[];
  origin?: string;
}

/** The flags of `cron add`, as the job would be typed in a file. */
export function typedJob({
  agentCommand,
  env,
  origin,
  budget,
  runTimeout,
  ...plain
}: JobFlags): Record<string, unknown> {
  if (agentCommand !== undefined && plain.agent !== undefined)
    throw new MeshError('usage', 'Give --agent or --agent-command, not both.');
  const fields = Object.entries({
    ...plain,
    agent: agentCommand === undefined ? plain.agent : { command: agentCommand },
    env: env && Object.fromEntries(env.map(variableOf)),
    origin: origin === undefined ? undefined : originOf(origin),
    budget: budget === undefined ? undefined : { usd_per_day: budget },
    timeout: runTimeout,
  });
  const keyOf = (flag: string): string => flag.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
  return Object.fromEntries(fields.flatMap(([flag, value]) => (value === undefined ? [] : [[keyOf(flag), value]])));
}

function variableOf(text: string): [string, string] {
  const at = text.indexOf('=');
  if (at < 1) throw new MeshError('usage', '--env takes NAME=value.');
  return [text.slice(0, at), text.slice(at + 1)];
}

function originOf(text: string): Record<string, string | undefined> {
  const [agent, platform, chat, thread, ...more] = text.split(':');
  if (!chat || more.length > 0)
    throw new MeshError('usage', '--origin takes AGENT:PLATFORM:CHAT[:THREAD], such as rune:telegram:424242.', {
      nextStep: 'For a chat whose id has a colon, write the job in a file.',
    });
  return { agent, platform, chat, ...(thread && { thread }) };
}
