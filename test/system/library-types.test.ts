import { cpSync, mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { packageRoot } from '@agent-cpr/proc';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { declarations } from '../../scripts/declarations.ts';
import { scratch, write } from '../support/scratch.ts';

const CONSUMER = `import { connect, readReply, type GatewayState } from 'agent-cpr';
const client = await connect();
const state: GatewayState = (await client.status('rune')).gateway.state;
const reply = await client.call('rune', 'logs', { lines: 5 }, { timeoutMs: 100 });
const reading = readReply('logs', reply);
if (reading.kind === 'result') console.log(state, reading.result.lines.join());
// @ts-expect-error A reply may be foreign.
if (reply.ok) console.log(reply.result.lines);
// @ts-expect-error A pid may be null.
(await client.status('rune')).gateway.pid.toFixed();
// @ts-expect-error A restart must be confirmed.
await client.restartGateway('rune');
// @ts-expect-error There is no such command.
await client.call('rune', 'reboot');
`;

test("another project's compiler accepts right calls of the library, and refuses wrong ones", async () => {
  const [root, project] = [packageRoot(), scratch()];
  write(join(project, 'node_modules/agent-cpr/dist/index.d.ts'), declarations());
  cpSync(join(root, 'package.json'), join(project, 'node_modules/agent-cpr/package.json'));
  mkdirSync(join(project, 'node_modules/@types'));
  for (const name of ['zod', '@types/node'])
    symlinkSync(join(root, 'node_modules', name), join(project, 'node_modules', name));
  write(join(project, 'consumer.mts'), CONSUMER);
  cpSync(join(root, 'examples/peer-bot.ts'), join(project, 'bot.mts'));
  const flags = ['--strict', '--noEmit', '--module', 'nodenext', '--target', 'es2022', '--types', 'node'];
  const tsc = join(root, 'node_modules/typescript/bin/tsc');
  const checked = await execa(process.execPath, [tsc, ...flags, 'consumer.mts', 'bot.mts'], {
    cwd: project,
    reject: false,
  });
  expect(checked).toMatchObject({ stdout: '', exitCode: 0 });
});
