import { chmodSync, copyFileSync, cpSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ownProgram, packageRoot } from '@agent-cpr/proc';
import { build } from 'esbuild';
import { expect, test } from 'vitest';
import { account } from '../support/processes.ts';
import { eventually, scratch, write } from '../support/scratch.ts';
import { realCli } from './support/agent-clis.ts';

const timeout = 180_000;

test.for(['claude', 'opencode', 'pi'] as const)(
  'the real %s gets its kit and its project, and leaves no process',
  { timeout },
  async (agent, context) => {
    const command = 'setsid sleep 600 >/dev/null 2>&1 & echo "$A2A_PROJECT" > project';
    const cli = await realCli(context, agent, ({ toolResults, tools }) =>
      toolResults || tools.length === 0
        ? { text: 'All counted.' }
        : { tool: agent === 'claude' ? 'Bash' : 'bash', input: { command, description: 'Start a sleeper' } },
    );
    const user = account(cli.env);
    const [kit, log] = [write(join(user.home, 'my kit'), 'Count the herons.'), join(user.home, 'log')];
    const model = agent === 'opencode' ? 'mock/m1' : cli.model;
    const flags = ['--cli', agent, '--id', 'al', '--kit-file', kit, '--log', log, '--project', 'demo'];
    const choice = ['--model', model, '--provider', 'mock', '--run-as', String(process.getuid!())];
    const started = await user.start([...ownProgram('cpr'), 'a2a-spawn', ...flags, ...choice]).ended;
    expect(started).toMatchObject({ status: 0, stdout: expect.stringMatching(/^\d+\n$/) });
    await eventually(() => expect(readFileSync(log, 'utf8')).toContain('a2a-spawn: '), timeout);
    expect(readFileSync(log, 'utf8')).toMatch(/All counted.*exited with status 0/s);
    expect(cli.requests.at(-1)!.text).toContain('Count the herons.');
    expect(readFileSync(join(user.home, 'project'), 'utf8')).toBe('demo\n');
    await eventually(() => expect(user.processes()).toEqual([]));
  },
);

test('a user who can read neither the installation nor its Node gets working tools', { timeout }, async (context) => {
  if (process.getuid!() !== 0) context.skip('it needs root');
  const [root, shared] = [account(), scratch()];
  chmodSync(shared, 0o711);
  const [node, script] = [join(root.home, 'node'), join(root.home, 'install.mjs')];
  copyFileSync(process.execPath, node);
  cpSync(join(packageRoot(), 'dist'), join(root.home, 'dist'), { recursive: true });
  write(join(root.home, 'package.json'), '{}');
  const contents = `import { installTools } from './packages/teams/src/a2a/install.ts';
    await installTools(process.argv[2], 'nobody');`;
  await build({
    ...{ stdin: { contents, resolveDir: packageRoot() }, outfile: script, bundle: true },
    ...{ platform: 'node', format: 'esm' },
    banner: { js: 'import{createRequire as r}from"node:module";const require=r(import.meta.url);' },
  });
  expect(await root.start([node, script, join(shared, 'tools')]).ended).toMatchObject({ status: 0, stderr: '' });
  expect(readFileSync(join(shared, 'tools/a2a'), 'utf8')).not.toContain(root.home);
  expect(existsSync(join(shared, 'tools/a2a-spawn'))).toBe(true);
  const hidden = await root.start([node, script, join(root.home, 'tools')]).ended;
  expect(hidden).toMatchObject({ status: 1, stderr: expect.stringContaining('nobody cannot run a2a') });
});
