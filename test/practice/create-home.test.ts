import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { ownProgram } from '@agent-cpr/proc';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { account } from '../support/processes.ts';
import { eventually, freePort, write } from '../support/scratch.ts';

function setUp() {
  const user = account();
  const home = join(user.home, "it's practice");
  const createHome = (...args: string[]) => user.start([...ownProgram('practice'), 'create-home', home, ...args]).ended;
  return { user, home, bin: join(home, 'bin/hermes'), createHome };
}

test('a new home has a healthy gateway and a working MCP server', async () => {
  const { user, home, bin, createHome } = setUp();
  const port = await freePort();
  expect((await createHome('--port', String(port))).status).toBe(0);
  user.start([bin, 'gateway', 'run']);
  await eventually(async () => expect((await fetch(`http://127.0.0.1:${port}/health`)).status).toBe(200));

  const { command, args } = parse(readFileSync(join(home, 'config.yaml'), 'utf8')).mcp_servers.clock;
  const client = new Client({ name: 'test', version: '1' });
  await client.connect(new StdioClientTransport({ command, args, env: user.env }));
  expect((await client.listTools()).tools).toMatchObject([{ name: 'now' }]);
  await client.close();
});

test('a second run rewrites only the wrapper', async () => {
  const { home, bin, createHome } = setUp();
  await createHome();
  const wrapper = readFileSync(bin, 'utf8');
  write(bin, wrapper.replace('exec ', 'exec /moved'));
  const changeTimes = () => ['config.yaml', '.env', 'state.db'].map((name) => statSync(join(home, name)).ctimeMs);
  const before = changeTimes();
  expect((await createHome('--port', '1234')).stdout).toContain('Kept');
  expect([readFileSync(bin, 'utf8'), changeTimes()]).toEqual([wrapper, before]);
});

test("a wrong port and someone else's hermes are refused", async () => {
  const { bin, createHome } = setUp();
  expect((await createHome('--port', 'many')).status).toBe(2);
  write(bin, 'mine');
  expect(await createHome()).toMatchObject({ status: 1, stderr: expect.stringContaining('left as it is') });
  expect(readFileSync(bin, 'utf8')).toBe('mine');
});
