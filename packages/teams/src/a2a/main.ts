import { VERSION } from '@agent-cpr/protocol';
import { DOOR_VARIABLE } from '../bus/addresses.ts';
import { askerOn, type Ask } from './bus-client.ts';
import { checkValues } from './checks.ts';
import { HANDLERS } from './commands.ts';
import { doorRoute } from './door.ts';
import { Given } from './given.ts';
import { parseArguments } from './parse.ts';
import { namedProject, projectOfFolder } from './project.ts';
import { print, runProgram } from './stdio.ts';
import { helpText } from './syntax.ts';

export function main(args: string[]): Promise<void> {
  return runProgram('a2a', async () => {
    const parsed = parseArguments(args);
    if (parsed.kind === 'help') return print(helpText(parsed.command));
    if (parsed.kind === 'version') return print(`a2a v${VERSION}\n`);
    const given = new Given(parsed.values);
    checkValues(parsed.command, given);
    await print((await HANDLERS[parsed.command](await reachBus(given), given)) ?? '');
  });
}

async function reachBus(given: Given): Promise<Ask> {
  const { A2A_PROJECT, A2A_WORKER, [DOOR_VARIABLE]: door } = process.env;
  const named = namedProject(given.text('project'), A2A_PROJECT);
  // A door leads to one project, whatever the working directory is called.
  if (door) return askerOn(doorRoute(door), named);
  const project = named ?? projectOfFolder(process.cwd());
  const { natsRoute } = await import('./nats.ts');
  const flags = { nats: given.text('nats'), config: given.text('config') };
  return askerOn(await natsRoute(flags, project, A2A_WORKER || undefined), project);
}
