import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { ownProgram } from '@agent-cpr/proc';
import { expect } from 'vitest';
import { account, type Account } from './processes.ts';
import { freePort, scratch, write } from './scratch.ts';

export async function runUp(user: Account, only: string) {
  await user.start([...ownProgram('cpr'), 'up', '--only', only]).printed(/^ready/m);
}

/** The host rune, with real keys, a server, an orchestrator and a worker. `program` puts a stand-in first on its PATH. */
export async function crewHost(madeBy: 'init' | 'up', env: Record<string, string> = {}) {
  const bin = scratch();
  const program = (name: string, script: string) => chmodSync(write(join(bin, name), `#!/bin/sh\n${script}\n`), 0o755);
  // No test may reach the machine's own containers or guests.
  for (const name of ['docker', 'pvesh']) program(name, 'exit 1');
  const user = account({ PATH: `${bin}:${process.env.PATH}`, ...env });
  const succeed = async (...args: string[]) => {
    const { status, stdout, stderr } = await user.cpr(...args);
    expect(status, `cpr ${args.join(' ')}\n${stdout}${stderr}`).toBe(0);
    return stdout;
  };
  const runJob = (job: string) => succeed('cron', 'run', job, '--wait');
  const port = String(await freePort());
  if (madeBy === 'init') await succeed('init', '--name', 'rune', '--port', port);
  else write(user.configFile, `name: rune\nnats: { servers: [nats://127.0.0.1:${port}] }\n`);
  await runUp(user, 'nats,orchestrator,worker');
  return { user, succeed, runJob, program };
}
