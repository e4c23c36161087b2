import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ownProgram } from '@agent-cpr/proc';
import { expect, test } from 'vitest';
import { startNats } from '../support/nats.ts';
import { account } from '../support/processes.ts';
import { eventually, write } from '../support/scratch.ts';

const SETTINGS = 'kind: issues\nsenders: {ops: [disks]}\noutput_folder: out\n';

test('with no gate at all, both commands check the text and write files', async () => {
  const user = account();
  write(join(user.home, 'a.md'), '\ufeff# Disks\r\n\r\nOne is full.\r\n', 0o644);
  for (const words of [['report-issue', 'disks'], ['publish-post']]) {
    const { outcome, where } = JSON.parse((await user.cpr(...words, 'a.md', '--json')).stdout);
    expect([outcome, readFileSync(where, 'utf8')]).toEqual(['created', '# Disks\n\nOne is full.\n']);
  }
  write(join(user.home, 'a.md'), '# Disks\n\nDB_PASSWORD=hunter2x9\n');
  expect(await user.cpr('publish-post', 'a.md')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('line 3'),
  });
});

test('a gate answers over NATS, and knows its senders', async () => {
  const nats = await startNats({ config: 'authorization { token: only-for-this-test }' });
  const user = account({ NATS_URL: nats.url, NATS_TOKEN: 'only-for-this-test' });
  write(join(user.env.CPR_HOME, 'gates/issues.yaml'), SETTINGS);
  write(join(user.home, 'a.md'), '# Disks\n\nAsk @bob.\n', 0o644);
  const gate = user.start([...ownProgram('gate'), '--name', 'issues']);
  const client = await nats.client({ token: 'only-for-this-test', inboxPrefix: 'mesh.inbox.ops' });
  const ask = async (body: string) => (await client.request('mesh.gate.issues.ops', body, { timeout: 20_000 })).json();
  await eventually(async () => expect(await ask('{"op":"status"}')).toMatchObject({ result: { outcome: 'ready' } }));
  expect(await ask('{')).toMatchObject({ ok: false, error: { code: 'bad_request' } });

  const send = (as: string) => user.cpr('report-issue', 'disks', 'a.md', '--gate', 'issues', '--as', as);
  expect(await send('eve')).toMatchObject({ status: 1, stderr: expect.stringContaining('eve may not publish disks') });
  expect(await send('ops')).toMatchObject({ status: 0, stdout: expect.stringMatching(/^created: /) });
  expect(readFileSync(join(user.env.CPR_HOME, 'gates/out/disks.md'), 'utf8')).toContain('@\u200bbob');
  gate.child.kill();
  expect((await gate.ended).status).toBe(0);
});

test('a gate does not run on a server where anyone can be any sender', async () => {
  const user = account({ NATS_URL: (await startNats()).url });
  write(join(user.env.CPR_HOME, 'gates/issues.yaml'), SETTINGS);
  const { status, stderr } = await user.start([...ownProgram('gate'), '--name', 'issues']).ended;
  expect([status, stderr]).toEqual([2, expect.stringContaining('lets anyone publish through this gate')]);
});
