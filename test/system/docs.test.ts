import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, type TestContext } from 'vitest';
import { follow, type Host } from '../docs/follow.ts';
import { PAGES } from '../docs/manual.ts';
import { needProgram } from '../support/programs.ts';
import { ntfyServer } from '../support/receivers.ts';
import { freePort } from '../support/scratch.ts';
import { practiceHome } from './support/gateway.ts';
import { machine, type Machine } from './support/machine.ts';

/** An account with a systemd of its own, the package, and a running gateway. */
async function freshMachine(context: TestContext) {
  const box = await machine(context);
  await box.write('.local/bin/cpr', `#!/bin/sh\nexec ${box.cprCommand} "$@"\n`);
  await box.sh('chmod +x .local/bin/cpr');
  const { home, startUnit } = await practiceHome(box);
  await box.sh(`ln -s ${home}/bin/hermes .local/bin/`);
  await startUnit();
  return box;
}

function hostOf(box: Machine, all: Map<string, Machine>, replacements: Host['replacements']): Host {
  return {
    home: box.home,
    configFolder: join(box.home, '.config/agent-cpr'),
    replacements,
    async shell(script) {
      // The machines have no sshd, so the test carries the file to the one that the user's name means.
      const [copy, file, user] = /^scp (\S+) (\w+)@\S+:/.exec(script) ?? [];
      if (copy) await all.get(user)!.write(file, readFileSync(join(box.home, file), 'utf8'));
      const rest = copy ? script.replace(copy, 'true') : script;
      const { ok, stdout, stderr } = await box.attempt(`PATH=~/.local/bin:$PATH; ${rest}`);
      return { ok, output: stdout + stderr };
    },
  };
}

const WALKS = PAGES.map(({ path, blocks }) => ({ path, blocks: blocks.filter(({ mark }) => mark.on) }));

test.for(WALKS.filter(({ blocks }) => blocks.length > 0))('$path works, host by host', async ({ blocks }, context) => {
  needProgram(context, 'openssl');
  const machines = new Map<string, Machine>();
  for (const name of new Set(blocks.map(({ mark }) => mark.on!))) machines.set(name, await freshMachine(context));
  const replacements = new Map([
    ['10.0.0.', '127.0.0.'],
    ['cpr init --name', `cpr init --port ${await freePort()} --name`],
    // As an address beyond loopback would.
    ['--listen', '--tls --listen'],
    ['https://ntfy.sh', (await ntfyServer()).origin],
  ]);
  for (const block of blocks) await follow(block, hostOf(machines.get(block.mark.on!)!, machines, replacements));
  for (const [name, box] of machines) expect(await box.cpr(`ping ${name}`)).toMatchObject({ ok: true });
});
