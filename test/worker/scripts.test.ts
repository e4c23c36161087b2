import { existsSync, mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { JOB_LIMITS, jobSubjects } from '@agent-cpr/calls';
import { expect, test } from 'vitest';
import { needProgram } from '../support/programs.ts';
import { account } from '../support/processes.ts';
import { eventually, write } from '../support/scratch.ts';
import { isRunning, textOf, workerMesh } from './support.ts';

test("a script's output and its ending are recorded as they were", async () => {
  const { once, user } = await workerMesh();
  const text = `  a\tb\n\n\n${'é'.repeat(5000)}\n[SILENT]\n`;
  write(join(user.home, 'text'), text);
  expect(await once({ script: 'cat text; echo noise >&2' })).toMatchObject({
    outcome: 'ok',
    output: text,
    quiet: false,
    exit_code: 0,
    cost_usd: 0,
  });
  expect(await once({ script: 'echo', deliver: ['local'] })).toMatchObject({
    outcome: 'ok',
    quiet: true,
    delivery: [],
  });
  expect(await once({ script: 'echo so far; seq 9000 >&2; echo no disk >&2; exit 3' })).toMatchObject({
    outcome: 'failed',
    failure: 'script',
    exit_code: 3,
    output: 'so far\n',
    reason: expect.stringMatching(/^The script exited with 3: ….*9000\nno disk$/s),
  });
  expect(await once({ script: 'kill -KILL $$' })).toMatchObject({
    outcome: 'failed',
    reason: 'The script was ended by SIGKILL.',
  });
  expect(await once({ script: 'sleep 600', timeout: '100ms' })).toMatchObject({
    outcome: 'timeout',
    failure: 'timeout',
  });
  const { output } = await once({ script: 'yes 0123456 | head -c 20000000' });
  expect(output).toBe(`${'0123456\n'.repeat(JOB_LIMITS.outputBytes / 8)}\n[The output was cut at 128 KiB.]\n`);
});

test("a run has the variables that were named, and none of the worker's secrets", async () => {
  const user = account({ UNNAMED: 'x', REGION: 'north', NATS_CA: '', ANTHROPIC_API_KEY: 'FAKESECRET-provider-key' });
  write(join(user.env.CPR_HOME, '.env'), 'SHOP_TOKEN=FAKESECRET-shop-token\r\nLOGIN_COPY=FAKESECRET-nats-password\r\n');
  const { once } = await workerMesh({ user, passEnv: ['REGION', 'SHOP_TOKEN', 'LOGIN_COPY', 'NATS_CA', 'CPR_HOME'] });
  const run = await once({ script: 'env > seen; echo "is $SHOP_TOKEN"; ls -A "$CPR_HOME"', env: { MINE: 'yes' } });
  const seen = Object.fromEntries(
    textOf(join(user.home, 'seen'))
      .trim()
      .split('\n')
      .map((line) => line.split('=')),
  );
  expect(
    Object.keys(seen)
      .filter((name) => !/^(_|PWD|SHLVL)$/.test(name))
      .sort()
      .join(' '),
  ).toBe(
    'CPR_HOME CPR_JOB CPR_MARK CPR_RUN CPR_SLOT CPR_TEST_ACCOUNT HOME LANG LOGNAME MINE PATH REGION SHELL SHOP_TOKEN USER',
  );
  expect(seen).toMatchObject({
    CPR_JOB: run.job,
    CPR_RUN: run.run,
    CPR_SLOT: run.slot,
    SHOP_TOKEN: 'FAKESECRET-shop-token',
  });
  expect(run.output).toMatch(/^is \W*redacted\W*\n$/i);
});

test('a missing folder, user or identity fails the run before anything starts', async () => {
  const { once, user } = await workerMesh();
  write(join(user.env.CPR_HOME, 'keys/operator.nk'), 'a key');
  const cases = [
    [{ workdir: '~/gone' }, `There is no folder ${user.home}/gone on rune.`],
    [{ run_as: 'nobody-here' }, 'There is no user "nobody-here"'],
    [{ identity: 'operator' }, 'has no such key named operator'],
  ] as const;
  for (const [job, reason] of cases)
    expect(await once({ script: `touch ${user.home}/ran`, ...job })).toMatchObject({
      outcome: 'failed',
      failure: 'setup',
      reason: expect.stringContaining(reason),
    });
  expect(existsSync(join(user.home, 'ran'))).toBe(false);
});

test('runs that share a folder take turns, and the wait uses no seat', async () => {
  const { hold, once, becomes, user } = await workerMesh({ settings: { concurrency: 2 } });
  mkdirSync(join(user.home, 'repo'));
  symlinkSync('repo', join(user.home, 'alias'));
  const first = await hold('first', { workdir: '~/repo' });
  await first.started();
  const second = await hold('second', { workdir: '~/alias' });
  await becomes('second', { outcome: 'running' });
  expect(await once({ script: 'echo passing' })).toMatchObject({ outcome: 'ok' });
  expect(second.starts()).toEqual([]);
  write(first.go, '');
  await second.started();
  expect(isRunning(first.starts()[0])).toBe(false);
});

test('no more runs start than worker.concurrency allows', async () => {
  const { define, call, becomes, user } = await workerMesh({ settings: { concurrency: 2 } });
  const names = ['a', 'b', 'c', 'd', 'e', 'f'];
  for (const name of names) await define(name, { script: 'echo + >> log; sleep 0.1; echo - >> log' });
  await Promise.all(names.map((job) => call('run', { job })));
  for (const name of names) await becomes(name, { outcome: 'ok' });
  let running = 0;
  const counts = [...textOf(join(user.home, 'log')).replaceAll('\n', '')].map(
    (sign) => (running += sign === '+' ? 1 : -1),
  );
  expect(counts).toHaveLength(12);
  expect(Math.max(...counts)).toBeLessThanOrEqual(2);
});

test("a script finds other jobs' output in files, which go with the run", async () => {
  const { once, define } = await workerMesh();
  await once({ script: 'echo 93%' }, 'disk');
  await define('never', { script: 'echo unseen' });
  const { output } = await once({
    script: 'cd "$CPR_CONTEXT_DIR" && pwd && ls && cat *',
    context_from: ['disk', 'never'],
  });
  const [folder, ...rest] = output!.split('\n');
  expect(rest).toEqual(['disk.txt', '93%', '']);
  expect(existsSync(folder)).toBe(false);
});

test("live output comes in whole, redacted lines, and only to the asker's own inbox", async () => {
  const { hold, connection, becomes } = await workerMesh();
  const held = await hold('slow', {}, "printf 'one FAKESECRET-nats-password\\nFAKESECRET-na'");
  const tail = async (offset: number, reply = `mesh.inbox.operator.${Math.random()}`, timeout = 10_000) =>
    (
      await connection.request(jobSubjects.tail('rune', 'operator'), JSON.stringify({ run: held.run, offset }), {
        noMux: true,
        reply,
        timeout,
      })
    ).json<{ text: string; offset: number; running: boolean }>();
  const first = await eventually(async () => {
    const reply = await tail(0);
    expect(reply.text).toMatch(/^one \W*redacted\W*\n$/i);
    return reply;
  });
  expect(await tail(first.offset)).toEqual({ text: '', offset: first.offset, running: true });
  await expect(tail(0, 'mesh.inbox.other.1', 200)).rejects.toThrow(/timeout/i);
  write(held.go, '');
  await becomes('slow', { outcome: 'ok' });
  expect((await tail(0)).running).toBe(false);
});

test("a script in Hermes' style is run by Hermes' rules", async (context) => {
  needProgram(context, 'python3');
  const { once, user } = await workerMesh();
  const home = join(user.home, '.hermes');
  const script = (name: string, text: string) => (
    write(join(home, 'scripts', name), text),
    { script: name, script_style: 'hermes' as const }
  );
  write(join(home, '.env'), 'CITY=Oslo\nTELEGRAM_BOT_TOKEN=FAKESECRET-bot\nOPENAI_API_KEY=FAKESECRET-model\n');
  expect(
    (await once(script('a.SH', '#!/bin/false\necho; echo "$PWD $HERMES_HOME $CITY$TELEGRAM_BOT_TOKEN$OPENAI_API_KEY"')))
      .output,
  ).toBe(`${home}/scripts ${home} Oslo`);
  expect((await once(script('plain', '#!/bin/sh\nprint(6 * 7)'))).output).toBe('42');
  expect(await once(script('gate.sh', `echo x; echo '{"wakeAgent": false}'`))).toMatchObject({
    outcome: 'ok',
    quiet: true,
  });
  expect(await once(script('../outside.sh', 'echo ran'))).toMatchObject({
    failure: 'setup',
    reason: expect.stringContaining('outside'),
  });
  expect(await once({ script: 'gone.py', script_style: 'hermes' })).toMatchObject({ failure: 'setup' });
  write(join(home, 'config.yaml'), 'cron:\n  script_timeout_seconds: 0.1\n');
  expect(await once(script('slow.sh', 'sleep 600'))).toMatchObject({
    outcome: 'timeout',
    reason: expect.stringContaining('100ms'),
  });
});
