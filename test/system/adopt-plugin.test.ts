import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { shellQuote } from '@agent-cpr/proc';
import { expect, test, type TestContext } from 'vitest';
import { parse } from 'yaml';
import { callerRequest, installPlugin, standInForPlugin, TOKEN } from '../setup/adopt/plugin-home.ts';
import { eventually, freePort } from '../support/scratch.ts';
import { practiceHome } from './support/gateway.ts';
import { machine } from './support/machine.ts';

const PLUGIN_ANSWER = 'The plugin.';

/** An account whose Hermes runs under its own unit, with the plugin on. */
async function withPlugin(context: TestContext) {
  const [box, port] = await Promise.all([machine(context), freePort()]);
  const { home, startUnit } = await practiceHome(box);
  installPlugin(home, port);
  standInForPlugin(home);
  await box.sh(`chown -R ${box.user} ${home}`, { as: 'root' });
  await box.sh(`mkdir -p .local/bin; ln -s ${home}/bin/hermes .local/bin/hermes`);
  await startUnit();
  await box.sh(`${box.cprCommand} init --name rune --port ${await freePort()}`);

  const call = async (token = TOKEN) => {
    const curl = `curl -sS -H 'Content-Type: application/json' -H 'Authorization: Bearer ${token}'`;
    const body = shellQuote(JSON.stringify(callerRequest('Who answers?')));
    const { result, error } = JSON.parse(await box.sh(`${curl} -d ${body} http://127.0.0.1:${port}/`));
    return error?.message ?? result.artifacts[0].parts[0].text;
  };
  const adopt = async (flags: string) =>
    (await box.cpr(`adopt ${flags}`)).moves.find(({ kind }: { kind: string }) => kind === 'plugin');
  const files = () => ['config.yaml', '.env'].map((name) => readFileSync(join(home, name), 'utf8'));
  return { box, call, adopt, files };
}

test("the plugin's callers are answered before the move, after it, and after its undoing", async (context) => {
  const { box, call, adopt, files } = await withPlugin(context);
  const before = files();
  expect(await adopt('')).toMatchObject({ state: 'planned' });
  expect([await call(), files()]).toEqual([PLUGIN_ANSWER, before]);

  const moved = await adopt('--confirm');
  expect(moved).toMatchObject({ state: 'moved', obstacle: null });
  expect(moved.notes).toEqual([expect.stringMatching('The bridge answers'), expect.stringMatching('Imported 1')]);
  expect(await call()).toMatch(/Earlier messages/);
  expect(await call('wrong')).toBe('Unauthorized');
  expect(await box.sh(`${box.cprCommand} conversations show clomp`)).toMatch('How full is the disk?');
  expect(await box.sh(`${box.cprCommand} ask friend 'Are you there?'`)).toMatch(/Earlier messages/);
  // This machine's copy of the package has ${HOME} in its path, so the server is started here as Hermes would not.
  expect(moved.warnings.join()).toMatch('for a variable');
  const { command, args } = parse(files()[0]).mcp_servers['agent-cpr'];
  const input = '{"jsonrpc": "2.0", "id": 1, "method": "tools/list"}\n';
  const server = [command, ...args].map(shellQuote).join(' ');
  expect(
    await box.sh(`{ cat; until grep -qs tools listed; do sleep 0.1; done; } | ${server} | tee listed`, { input }),
  ).toMatch('a2a_call');

  expect(await adopt('--undo')).toMatchObject({ state: 'undone' });
  expect([await call(), files()]).toEqual([PLUGIN_ANSWER, before]);
});

test("a move that is killed in the gateway's restart can be finished, and so can its undoing", async (context) => {
  const { box, call, adopt, files } = await withPlugin(context);
  const before = files();
  const killInRestart = (flags: string) =>
    box.sh(`${box.cprCommand} adopt ${flags} >log 2>&1 &
      until grep -qs '"restarting"' .local/state/agent-cpr/adoption.json; do kill -0 $!; sleep 0.05; done
      sleep 0.3; kill -KILL $!`);

  await killInRestart('--confirm');
  expect(await adopt('--confirm')).toMatchObject({ state: 'moved' });
  expect(await call()).toMatch(/Earlier messages/);

  await killInRestart('--undo');
  expect(await adopt('--undo')).toMatchObject({ state: 'undone' });
  await eventually(async () => expect([await call(), files()]).toEqual([PLUGIN_ANSWER, before]));
});

test('under `cpr up`, the restarts that the notes ask for complete the move and its undoing', async (context) => {
  const { box, call, adopt, files } = await withPlugin(context);
  const before = files();
  const restartUp = () =>
    box.sh(`if [ -e up.pid ]; then kill $(cat up.pid); while kill -0 $(cat up.pid); do sleep 0.1; done; fi
      : >up.log; ${box.cprCommand} up --only nats,cpr,orchestrator,worker,bridge >up.log 2>&1 & echo $! >up.pid
      until grep -q ^ready up.log; do kill -0 $! || { cat up.log; exit 1; }; sleep 0.1; done`);
  await restartUp();
  expect((await adopt('--confirm')).notes[0]).toMatch('Restart `');
  await restartUp();
  expect(await call()).toMatch(/Earlier messages/);

  expect((await adopt('--undo')).notes[0]).toMatch('restart-gateway rune --confirm');
  await restartUp();
  await box.sh(`${box.cprCommand} restart-gateway rune --confirm`);
  expect([await call(), files()]).toEqual([PLUGIN_ANSWER, before]);
});
