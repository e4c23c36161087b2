import { mkdirSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { ownProgram, packageRoot } from '@agent-cpr/proc';
import { standIns } from '../support/facts.ts';
import { account } from '../support/processes.ts';
import { freePort } from '../support/scratch.ts';
import { addToYaml, follow, type Host } from './follow.ts';
import type { Page } from './manual.ts';

/** An empty account with the package installed. The programs that would ask about this machine are stand-ins. */
export async function practiceHost(env: Record<string, string> = {}) {
  const user = account(env);
  const bin = join(user.home, '.local/bin');
  user.env.PATH = [bin, dirname(process.execPath), standIns({ scripts: { loginctl: 'exit 1' } })].join(':');
  for (const folder of [bin, join(user.home, 'node_modules')]) mkdirSync(folder, { recursive: true });
  for (const name of ['cpr', 'agent-cpr']) symlinkSync(join(packageRoot(), `bin/${name}.cjs`), join(bin, name));
  symlinkSync(packageRoot(), join(user.home, 'node_modules/agent-cpr'));

  const server = `127.0.0.1:${await freePort()}`;
  addToYaml(user.configFile, `{ name: rune, nats: { servers: [nats://${server}] } }`);
  const host: Host = {
    home: user.home,
    configFolder: user.env.CPR_HOME,
    replacements: new Map([['127.0.0.1:4222', server]]),
    async shell(script) {
      const { status, stdout, stderr } = await user.start(['bash', '-eo', 'pipefail', '-c', script]).ended;
      return { ok: status === 0, output: stdout + stderr };
    },
  };

  /** Starts these services with the pages' settings, follows the pages in order, and returns what was printed. */
  const followPages = async (pages: Page[], services: string) => {
    const blocks = pages.flatMap((page) => page.blocks).filter(({ mark }) => !mark.on);
    for (const block of blocks.filter(({ mark }) => mark.addTo)) await follow(block, host);
    const up = user.start([...ownProgram('cpr'), 'up', '--practice', '--only', services]);
    await Promise.race([up.printed(/^ready/m), up.ended.then(({ stderr }) => Promise.reject(new Error(stderr)))]);
    let printed = '';
    for (const block of blocks.filter(({ mark }) => !mark.addTo)) printed += await follow(block, host);
    return printed;
  };
  return Object.assign(host, { user, followPages });
}
