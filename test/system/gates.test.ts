import { join } from 'node:path';
import { openGate, parseGateSettings, reportRequest } from '@agent-cpr/gates';
import { ownProgram } from '@agent-cpr/proc';
import { expect, test } from 'vitest';
import { startNats } from '../support/nats.ts';
import { account } from '../support/processes.ts';
import { eventually, write } from '../support/scratch.ts';
import { giteaForFile, SCOPES, type Gitea } from './support/gitea.ts';

const needGitea = giteaForFile();

/** A gate named `name`, whose Gitea user has that name too and may read boss/NAME. */
async function setUp(gitea: Gitea, name: string, scopes: string[], settings: string) {
  const bot = await gitea.user(name, scopes);
  const repo = await gitea.repo(`boss/${name}`, { readers: [name] });
  const nats = await startNats({ config: 'authorization { token: only-for-this-test }' });
  const user = account({ NATS_URL: nats.url, NATS_TOKEN: 'only-for-this-test', CPR_AS: 'ops' });
  write(join(user.env.CPR_HOME, 'gates/token'), `${bot.token}\r\n`);
  const forge = `forge: {url: "${gitea.url}", token_file: token, repo: ${repo}}`;
  write(join(user.env.CPR_HOME, `gates/${name}.yaml`), `${forge}\nsenders: {ops: ["*"]}\n${settings}`);
  const start = () => user.start([...ownProgram('gate'), '--name', name, '--as', name]);
  const send = (words: string[], text: string) => {
    write(join(user.home, 'a.md'), text, 0o644);
    return eventually(async () => {
      const reply = JSON.parse((await user.cpr(...words, 'a.md', '--gate', name, '--json')).stdout);
      expect(reply.error?.code).not.toBe('no_daemon');
      return reply.outcome ?? reply.error.message;
    }, 150_000);
  };
  return { repo, start, send, token: bot.token };
}

test('a report keeps one inert issue, through an outage and a restart', async (context) => {
  const gitea = await needGitea(context);
  const { repo, start, send, token } = await setUp(gitea, 'reporter', SCOPES.issues, 'kind: issues');
  await gitea.api('POST', `/repos/${repo}/issues`, { title: 'Unrelated' });
  const report = (text: string) => send(['report-issue', 'disks'], `# Disks #1\n\n${text}\n`);
  const issues = () => gitea.api('GET', `/repos/${repo}/issues?state=all&created_by=reporter`);
  const gates = [start(), start()];
  const live = `Closes #1, ${repo}#1, !1 and ${gitea.url}/${repo}/issues/1 for @boss ![a](/a.png) <img src="/b.png">`;
  expect((await Promise.all([report(live), report(live)])).sort()).toEqual(['created', 'unchanged']);
  const page = await fetch(`${gitea.url}/api/v1/markdown`, {
    method: 'POST',
    headers: { 'content-type': 'application/json', authorization: `token ${await gitea.token('boss', ['all'])}` },
    body: JSON.stringify({ Text: (await issues())[0].body, Mode: 'comment', Context: repo }),
  }).then((response) => response.text());
  expect(page).toContain('Closes');
  expect(page).not.toMatch(/<img|mention/);
  expect((await gitea.api('GET', `/repos/${repo}/issues/1/timeline`)) ?? []).toEqual([]);
  expect(await report(token)).toContain('line 3 holds');
  expect(await report('No findings.')).toBe('closed');

  await gitea.stop();
  expect(await report('It is back.')).toBe('queued');
  for (const gate of gates) gate.child.kill('SIGKILL');
  await start().printed('Nothing is written until');
  await gitea.start();
  const reopened = [{ number: 2, state: 'open', body: expect.stringContaining('It is back.') }];
  await eventually(async () => expect(await issues()).toMatchObject(reopened), 150_000);

  await gitea.api('PATCH', `/repos/${repo}`, { private: false });
  expect(await report('On nas.lan.')).toContain('private host name');
  await gitea.grant(repo, 'reporter', 'write');
  expect(await start().ended).toMatchObject({ status: 2, stderr: expect.stringContaining('could merge') });
});

test('a post keeps one pull request from a fork, whose merge closes no issue', async (context) => {
  const gitea = await needGitea(context);
  const { repo, start, send } = await setUp(gitea, 'writer', SCOPES.pulls, 'kind: posts');
  await gitea.api('POST', `/repos/${repo}/issues`, { title: 'Unrelated' });
  start();
  const outcomes = [];
  for (const text of ['One.', 'One.', 'Two.']) outcomes.push(await send(['publish-post'], `# Fixes #1\n\n${text}\n`));
  expect(outcomes).toEqual(['created', 'unchanged', 'updated']);
  expect(await gitea.api('GET', `/repos/${repo}/pulls`)).toMatchObject([
    { head: { repo: { full_name: 'writer/writer' } } },
  ]);
  await gitea.merge(repo, 2);
  expect(atob((await gitea.api('GET', `/repos/${repo}/contents/posts/a.md`)).content)).toBe('# Fixes #1\n\nTwo.\n');
  expect(await gitea.api('GET', `/repos/${repo}/issues/1`)).toMatchObject({ state: 'open' });
});

test("a writer who is kept from the default branch adopts the owner's issue, and adds a branch", async (context) => {
  const gitea = await needGitea(context);
  const { token } = await gitea.user('keeper', [...SCOPES.issues, 'write:repository']);
  const repo = await gitea.repo('boss/kept');
  await gitea.grant(repo, 'keeper', 'write');
  await gitea.api('POST', `/repos/${repo}/issues`, { title: 'By hand' });
  const { home } = account();
  write(join(home, 'token'), token);
  const open = (more: object) => {
    const forge = { url: gitea.url, token_file: 'token', repo };
    const source = JSON.stringify({ forge, senders: { ops: '*' }, ...more });
    return openGate(parseGateSettings('g', join(home, 'g.yaml'), source, home));
  };
  const branches = await open({ kind: 'branches', repos: ['boss/kep*'] });
  await expect(branches.verify()).rejects.toThrow('could merge into boss/kept');
  const rule = {
    rule_name: 'main',
    enable_push: false,
    enable_merge_whitelist: true,
    merge_whitelist_usernames: ['boss'],
  };
  await gitea.api('POST', `/repos/${repo}/branch_protections`, rule);
  for (const outcome of ['created', 'unchanged'])
    expect(await branches.handle('ops', { op: 'branch', repo, branch: 'k3s' })).toMatchObject({ outcome });
  const issues = await open({ kind: 'issues', adopt: { disks: 1 } });
  expect(await issues.handle('ops', reportRequest('disks', 'One.'))).toMatchObject({ outcome: 'updated', number: 1 });
});
