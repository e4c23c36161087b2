import { basename } from 'node:path';
import { isatty } from 'node:tty';
import { VERSION } from '@agent-cpr/protocol';
import { runProgram, STDERR, STDOUT, warn, write } from '../stdio.ts';
import { keep, KEEPER_FLAG, startKeeper } from './keeper.ts';
import { defaultLog, openLog } from './log.ts';
import { parseSpawnArguments, SPAWN_HELP } from './options.ts';
import { planSpawn } from './plan.ts';

export function main(args: string[]): Promise<void> {
  return runProgram('a2a-spawn', () => (args[0] === KEEPER_FLAG ? keep() : spawnAgent(args)));
}

async function spawnAgent(args: string[]): Promise<void> {
  const options = parseSpawnArguments(args);
  if (options === 'help') return write(STDOUT, SPAWN_HELP);
  if (options === 'version') return write(STDOUT, `a2a-spawn v${VERSION}\n`);
  const plan = await planSpawn(options, process.env, process.cwd());
  const log = options.log ?? defaultLog(plan.env.A2A_PROJECT || basename(plan.cwd), options.id, process.env);
  const pid = await startKeeper(plan, openLog(log));
  await write(STDOUT, `${pid}\n`);
  // A script may be reading both streams for the pid.
  if (options.log === undefined && isatty(STDERR)) await warn('a2a-spawn', `the log is ${log}`);
}
