import { spawnSync } from 'node:child_process';
import { readFileSync, statSync } from 'node:fs';
import { ownProgram } from '@agent-cpr/proc';
import { expect, test } from 'vitest';
import { writeConfig } from '../support/daemon.ts';
import { jobMesh } from '../support/jobs.ts';
import { account } from '../support/processes.ts';
import { eventually, freePort, scratch } from '../support/scratch.ts';
import { ask, needPromtool, serveWeb, TOKEN } from './service-support.ts';

const bearer = (token: string) => ({ authorization: `Bearer ${token}` });

async function withoutServer(web: object) {
  const user = account();
  writeConfig(user, { name: 'rune', nats: { servers: [`nats://127.0.0.1:${await freePort()}`] }, web });
  return user;
}

test('by default it is read-only, refuses other sites, and claims nothing of a mesh that is away', async () => {
  const web = await serveWeb(await withoutServer({}));
  const health = await web.ask('/healthz');
  expect(health.status).toBe(200);
  expect(health.headers['content-security-policy']).toMatch(/^default-src 'none'; script-src 'self';/);
  for (const headers of [{ host: 'other.example' }, { origin: 'http://other.example' }, { via: '1.1 proxy' }])
    expect((await web.ask('/api/view', headers as never)).status).toBe(403);
  expect((await web.ask('/api/action', {}, { action: 'halt', confirm: true })).text).toContain('read-only');
  for (const query of ['view=nope', 'view=job', 'page=0'])
    expect((await web.ask(`/api/view?${query}`)).status).toBe(400);
  expect((await web.ask('/../web.cjs')).status).toBe(404);

  const stream = (await fetch(`${web.url}api/stream?view=fleet`)).body!.getReader();
  expect(Buffer.from((await stream.read()).value!).toString()).toMatch(/^data: \{.*"view":"fleet"/);
  await stream.cancel();
  const { text } = await web.ask('/metrics');
  expect(text).toContain('cpr_web_data_stale{part="fleet"} 1');
  expect(text).not.toMatch(/^cpr_(halted|spend|gateway_up|web_last_read)/m);
});

test.for([
  [{ public_url: 'https://mesh.example' }, 'Without a token'],
  [{ token: 'FAKESECRET-short' }, '24 to 512'],
  [{ actions: true }, "operator's identity"],
] as const)('it does not start with %j', async ([web, words]) => {
  const { status, stderr } = await (await withoutServer(web)).cpr('serve', 'web', '--port', '0');
  expect([status, stderr]).toEqual([2, expect.stringContaining(words)]);
  expect(stderr).not.toContain('FAKESECRET');
});

test('a viewer cannot turn actions on', async () => {
  const [first, viewer] = [account(), account()];
  const invitation = `${scratch()}/page.invite`;
  await first.cpr('init', '--name', 'mink', '--port', String(await freePort()));
  await first.cpr('invite', 'page', '--role', 'viewer', '--out', invitation);
  await viewer.cpr('join', invitation);
  const { status, stderr } = await viewer.cpr('serve', 'web', '--port', '0', '--actions');
  expect([status, stderr]).toEqual([2, expect.stringContaining('which page is not')]);
});

test('a token guards the data, as a bearer or through a cookie, and guesses are throttled', async () => {
  const web = await serveWeb(await withoutServer({ token: TOKEN }));
  for (const path of ['/api/view', '/api/stream', '/metrics', `/api/view?token=${TOKEN}`])
    expect((await web.ask(path)).status).toBe(401);
  expect((await web.ask('/api/view', bearer(TOKEN))).status).toBe(200);
  const setCookie = String((await web.ask('/api/login', {}, { token: TOKEN })).headers['set-cookie']);
  expect(setCookie).toContain('HttpOnly; SameSite=Strict');
  const [cookie] = setCookie.split(';');
  expect((await web.ask('/api/view', { cookie: cookie.replace('=', '=9') })).status).toBe(401);
  expect((await web.ask('/api/login', {}, { token: 'x'.repeat(5000) })).status).toBe(413);
  for (let tries = 0; tries < 10; tries++) expect((await web.ask('/api/view', bearer('wrong'))).status).toBe(401);
  expect((await web.ask('/api/view', bearer(TOKEN))).status).toBe(429);
  expect((await web.ask('/api/view', { cookie })).status).toBe(200);
  expect(setCookie + web.output.stderr).not.toContain(TOKEN);
});

test('an action needs the token and confirm, is recorded, and shows in metrics that promtool accepts', async (context) => {
  const promtool = needPromtool(context);
  const mesh = await jobMesh({ config: { operator: { sender: 'operator' } } });
  await mesh.apply({
    good: { schedule: 'every 12h', script: 'true' },
    bad: { schedule: 'every 12h', script: 'false' },
  } as never);
  const web = await serveWeb(mesh.user, '--actions');
  const file = await eventually(() => /what is in ([^"]+)/.exec(web.output.stderr)![1]);
  expect(statSync(file).mode & 0o777).toBe(0o600);
  const token = bearer(readFileSync(file, 'utf8').trim());
  const run = { action: 'run', job: 'good', confirm: true };
  expect((await web.ask('/api/action', {}, run)).status).toBe(401);
  expect((await web.ask('/api/action', token, { ...run, confirm: 'yes' })).text).toContain('confirm_required');
  expect(await mesh.runsOf('good')).toEqual([]);
  for (const job of ['good', 'bad']) expect((await web.ask('/api/action', token, { ...run, job })).status).toBe(200);
  expect((await web.ask('/api/action', token, { ...run, job: 'none' })).status).toBe(404);

  const input = await eventually(async () => {
    await new Promise((resolve) => setTimeout(resolve, 200));
    const { text } = await web.ask('/metrics');
    for (const line of [
      'runs_total{outcome="ok"} 1',
      'runs_total{outcome="failed"} 1',
      'job_failing{job_name="bad"} 1',
    ])
      expect(text).toContain(`cpr_${line}\n`);
    const { events } = await mesh.call('events', {});
    expect(events).toContainEqual(expect.objectContaining({ command: 'run', sender: 'operator', outcome: 'ok' }));
    return text;
  });
  expect(input.match(/^cpr_job_last_success\S+/gm)).toEqual([
    'cpr_job_last_success_timestamp_seconds{job_name="good"}',
  ]);
  expect(web.output.stderr).toMatch(/"address":"127.0.0.1".*"action":"run".*"outcome":"ok"/);
  const lint = spawnSync(promtool, ['check', 'metrics'], { input, encoding: 'utf8' });
  expect([lint.status, lint.stderr]).toEqual([0, '']);
  for (const name of readFileSync('examples/prometheus-alerts.yaml', 'utf8').match(/cpr_\w+/g)!)
    expect(input).toContain(`# TYPE ${name.replace(/_(count|bucket)$/, '')} `);
});

test('each cpr up gets a page of its own', async () => {
  const pages = await Promise.all(
    [0, 1].map(async () => {
      const up = (await withoutServer({})).start([...ownProgram('cpr'), 'up', '--only', 'web']);
      return eventually(() => /The web page is at (\S+)/.exec(up.output.stdout)![1]);
    }),
  );
  expect(pages[0]).not.toBe(pages[1]);
  for (const url of pages) expect((await ask(url, '/healthz')).status).toBe(200);
});

test('the alert rules are sound, and pass their own tests', (context) => {
  const promtool = needPromtool(context);
  for (const words of [
    'check rules examples/prometheus-alerts.yaml',
    'test rules examples/prometheus-alerts.test.yaml',
  ]) {
    const { status, stdout, stderr } = spawnSync(promtool, words.split(' '), { encoding: 'utf8' });
    expect(status, stdout + stderr).toBe(0);
  }
});
