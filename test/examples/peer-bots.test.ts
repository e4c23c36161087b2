import { mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { packageRoot } from '@agent-cpr/proc';
import { transformSync } from 'esbuild';
import { execaSync } from 'execa';
import { expect, test, type TestContext } from 'vitest';
import { patient } from '../support/daemon.ts';
import { needProgram } from '../support/programs.ts';
import { eventually, scratch, write } from '../support/scratch.ts';

const EXAMPLES = join(packageRoot(), 'examples');

const BOTS = {
  /** In a project of its own, so that it imports the built package. */
  TypeScript: () => {
    const project = scratch();
    mkdirSync(join(project, 'node_modules'));
    symlinkSync(packageRoot(), join(project, 'node_modules/agent-cpr'));
    const { code } = transformSync(readFileSync(join(EXAMPLES, 'peer-bot.ts'), 'utf8'), { loader: 'ts' });
    return [process.execPath, write(join(project, 'bot.mjs'), code)];
  },
  Python: (context: TestContext) => {
    // A version manager's shim would not work in the test's empty account.
    const { stdout } = execaSync(needProgram(context, 'python3'), ['-c', 'import sys; print(sys.executable)']);
    return [stdout, '-I', '-S', join(EXAMPLES, 'peer_bot.py')];
  },
};

test.for(Object.entries(BOTS))(
  'the %s bot restarts a dead or frozen peer, and no other',
  async ([, prepare], context) => {
    const bot = prepare(context);
    const { user, nats, first, daemon } = await patient({ gateway: { stop_grace: '1s', health_timeout: '5s' } });
    const { status } = daemon;
    const run = (peer: string) => user.start([...bot, peer], { env: { NATS_URL: nats.url } }).ended;
    expect(await run('nobody')).toMatchObject({ status: 1, stderr: expect.stringMatching(/^no_daemon: /) });
    expect(await run('rune')).toMatchObject({ status: 0, stdout: expect.stringMatching(/^rune is running\n/) });
    expect(await status()).toMatchObject({ gateway: { pid: first.pid }, last_repair: null });

    for (const [signal, state] of [
      ['SIGKILL', 'dead'],
      ['SIGSTOP', 'unresponsive'],
    ]) {
      process.kill((await status()).gateway.pid, signal);
      await eventually(async () => expect((await status()).gateway.state).toBe(state));
      const rescued = await run('rune');
      const after = (await status()).gateway;
      expect(after.state).toBe('running');
      expect(rescued).toMatchObject({
        status: 0,
        stdout: expect.stringContaining(`restarted rune: pid ${after.pid}\n`),
      });
    }
  },
);
