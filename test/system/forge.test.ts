import type { ServerResponse } from 'node:http';
import { join } from 'node:path';
import { giteaForge } from '@agent-cpr/forge';
import { fixFinding, OPS_AGENTS, runOpsAgent } from '@agent-cpr/ops';
import { expect, test, vi } from 'vitest';
import { opsContext, opsOptions } from '../support/ops.ts';
import { account } from '../support/processes.ts';
import { receiver } from '../support/receivers.ts';
import { freePort, write } from '../support/scratch.ts';
import { giteaForFile, SCOPES } from './support/gitea.ts';
import { startKubernetes } from './support/kubernetes.ts';

const needGitea = giteaForFile();

test('reads whole lists, files and statuses, and keeps an issue', async (context) => {
  const gitea = await needGitea(context);
  const [owner, { forge }] = [await gitea.user('ann'), await gitea.user('issuer', SCOPES.issues)];
  const files = Object.fromEntries([1, 2, 3, 4, 5, 6].map((n) => [`a b/#${n}.txt`, `${n}\r\n`]));
  const repo = await gitea.repo('ann/lab', { files, readers: ['issuer'] });
  expect(await forge.repo(repo)).toMatchObject({ isPrivate: true, canPush: false });
  expect([await forge.canMerge(repo), await owner.forge.canMerge(repo)]).toEqual([false, true]);

  await owner.forge.createIssue(repo, { title: 'other', body: '' });
  for (const title of 'abcdef') await forge.createIssue(repo, { title, body: '' });
  expect(await forge.editIssue(repo, 2, { state: 'closed' })).toMatchObject({ state: 'closed', title: 'a' });
  expect((await forge.issuesBy(repo, await forge.login())).map(({ title }) => title)).toEqual([...'fedcba']);
  expect(await forge.issue(repo, 99)).toBeUndefined();

  expect((await forge.tree(repo, 'main')).map(({ path }) => path)).toEqual(['README.md', ...Object.keys(files)]);
  expect(String(await forge.readFile(repo, 'main', 'a b/#6.txt'))).toBe('6\r\n');
  expect(await forge.readFile(repo, 'main', 'none')).toBeUndefined();
  expect((await forge.ciStatus(repo, 'main')).state).toBe('none');
  const { commit } = await gitea.api('GET', `/repos/${repo}/branches/main`);
  for (const name of 'abcdefg')
    await gitea.api('POST', `/repos/${repo}/statuses/${commit.id}`, {
      context: name,
      state: name === 'a' ? 'failure' : 'success',
    });
  const { state, checks } = await forge.ciStatus(repo, 'main');
  expect([state, checks.length]).toEqual(['failure', 7]);
  await gitea.grant(repo, 'issuer', 'write');
  expect(await forge.canMerge(repo)).toBe(true);
});

test("lists an organization's repos, and without a token only the public ones", async (context) => {
  const gitea = await needGitea(context);
  const { forge } = await gitea.user('viewer', ['read:repository', 'read:user']);
  await gitea.api('POST', '/orgs', { username: 'guild' });
  await gitea.repo('guild/closed', { isEmpty: true, readers: ['viewer'] });
  await gitea.repo('guild/open', { isEmpty: true, isPrivate: false });
  const names = async (reader = forge) => (await reader.reposOf('guild')).map(({ fullName }) => fullName).sort();
  expect(await names()).toEqual(['guild/closed', 'guild/open']);
  expect(await names(giteaForge({ url: gitea.url }))).toEqual(['guild/open']);
});

test('finds a repo behind a whole page of those that the token cannot see', async (context) => {
  const gitea = await needGitea(context);
  const [, { forge }] = [await gitea.user('fay'), await gitea.user('guest', SCOPES.read)];
  for (const name of 'abcdef') await gitea.repo(`fay/${name}`, { isEmpty: true });
  await gitea.repo('fay/shown', { isEmpty: true, readers: ['guest'] });
  expect((await forge.reposOf('fay')).map(({ fullName }) => fullName)).toEqual(['fay/shown']);
});

test('a fork that the forge cannot sync serves until it is behind in the file, and each refusal says why', async (context) => {
  const gitea = await needGitea(context);
  const [, { token }] = [await gitea.user('gil'), await gitea.user('helper')];
  const repo = await gitea.repo('gil/blog', { readers: ['helper'], files: { 'posts/a.md': 'a' } });
  const older = await receiver();
  const relay = async (response: ServerResponse) => {
    const { method, url, body } = older.requests.at(-1)!;
    older.script.push(relay);
    if (url.pathname.endsWith('/merge-upstream')) return void response.writeHead(404).end();
    const headers = { authorization: `token ${token}`, 'content-type': 'application/json' };
    const answer = await fetch(gitea.url + url.pathname + url.search, { method, headers, body: body || undefined });
    response.writeHead(answer.status).end(await answer.text());
  };
  older.script.push(relay);
  const forge = giteaForge({ url: older.origin, timeoutMs: 120_000 });
  const propose = (path: string) =>
    forge.proposeChange({ repo, branch: `new/${path}`, title: 'A', body: '', files: [{ path, content: 'new' }] });
  await propose('one.md');
  await gitea.commit(repo, { 'posts/a.md': 'changed' });
  expect(await propose('two.md')).toMatchObject({ outcome: 'created', pull: { number: 2 } });
  expect(await gitea.api('GET', `/repos/${repo}/pulls/2/files`)).toMatchObject([{ filename: 'two.md' }]);
  await expect(propose('posts/a.md')).rejects.toThrow('The fork helper/blog is behind main');
  await expect(propose('posts')).rejects.toThrow('is not a UTF-8 text file');

  await gitea.api('POST', `/repos/${repo}/branches`, { new_branch_name: 'trunk' });
  await gitea.api('PATCH', `/repos/${repo}`, { default_branch: 'trunk', has_issues: false });
  await expect(propose('three.md')).rejects.toThrow('is behind trunk');
  await expect(forge.issuesBy(repo, 'helper')).rejects.toMatchObject({
    nextStep: expect.stringContaining('switched on'),
  });
});

test('keeps one pull request from a fork, and starts afresh after a merge', async (context) => {
  const gitea = await needGitea(context);
  await gitea.user('bob');
  const { forge } = await gitea.user('poster', SCOPES.pulls);
  const repo = await gitea.repo('bob/blog', { readers: ['poster'] });
  const propose = (content: string) =>
    forge.proposeChange({ repo, branch: 'post/a', title: 'A', body: 'b', files: [{ path: 'posts/a.md', content }] });
  expect(await propose('1')).toMatchObject({ outcome: 'created', pull: { number: 1 } });
  expect(await propose('1')).toMatchObject({ outcome: 'unchanged', pull: { number: 1 } });
  expect(await propose('2')).toMatchObject({ outcome: 'updated', pull: { number: 1 } });
  await gitea.merge(repo, 1);
  expect(await propose('2')).toEqual({ outcome: 'unchanged' });
  expect(await propose('3')).toMatchObject({ outcome: 'created', pull: { number: 2 } });
  expect(await gitea.api('GET', `/repos/${repo}/pulls/2/commits`)).toHaveLength(1);
  expect(await forge.branches(repo)).toEqual(['main']);
});

test('compliance asks its gate for a missing branch, but not in a dry run', async (context) => {
  const gitea = await needGitea(context);
  const [owner, reader] = [await gitea.user('cat'), await gitea.user('lister', SCOPES.read)];
  await gitea.repo('cat/lab', { readers: ['lister'] });
  await gitea.repo('cat/new', { readers: ['lister'], isEmpty: true });
  const [source] = OPS_AGENTS.flatMap(({ reports }) => reports)
    .find(({ name }) => name === 'repos')!
    .sources();
  const askGate = vi.fn(async (_, { repo, branch }) => ({ outcome: await owner.forge.addBranch(repo, branch) }));
  const yaml = `forge: {url: "${gitea.url}", token_file: token, owners: cat}\ngates: {branches: g}\ncompliance: {required_branches: k3s, required_files: [readme.md, LICENSE]}`;
  const rules = async (more: object) => {
    const run = await opsContext(yaml, { askGate, ...more });
    write(join(run.home, 'token'), reader.token);
    return (await source.collect(run)).found.map(({ rule }) => rule).sort();
  };
  expect(await rules({ isDryRun: true })).toEqual(['branch-missing', 'file-missing', 'repo-empty']);
  expect(await rules({ askGate: async () => ({ outcome: 'queued' }) })).toContain('branch-missing');
  expect(askGate).not.toHaveBeenCalled();
  expect(await rules({})).toEqual(['file-missing', 'repo-empty']);
  expect(await owner.forge.addBranch('cat/lab', 'k3s')).toBe('unchanged');
});

test("a workload's finding goes once its fix is merged and applied", async (context) => {
  const [gitea, { url, caFile, kubectl }] = await Promise.all([needGitea(context), startKubernetes(context)]);
  const { forge, token } = await gitea.user('eve', SCOPES.pulls);
  const manifest = kubectl('create deployment app --image=nginx --dry-run=client --output=yaml');
  const repo = await gitea.repo('eve/k8s', { files: { 'app.yaml': manifest } });
  kubectl('apply --filename=-', manifest);
  kubectl('create deployment stray --image=nginx');
  const yaml = `forge: {url: "${gitea.url}", token_file: token, owners: eve}
kubernetes: {url: "${url}", ca_file: "${caFile}", token_file: kube}
compliance: {timezone: Asia/Tokyo}`;
  const options = await opsOptions(yaml);
  write(join(options.home, 'token'), token);
  write(join(options.home, 'kube'), 'admin-token');
  const agent = OPS_AGENTS.find(({ name }) => name === 'compliance')!;
  const findings = async (name: string) =>
    (await runOpsAgent(agent, options)).findings.filter(({ subject }) => subject.endsWith(`/Deployment/${name}`));
  expect((await findings('stray')).map(({ rule }) => rule)).toEqual(['not-in-repo', 'workload-timezone']);
  const found = await findings('app');
  expect(found).toMatchObject([{ rule: 'workload-timezone', data: { repo, path: 'app.yaml' } }]);

  const { pull } = await fixFinding(await opsContext(yaml, {}, options.home), found[0].id, 'token');
  await gitea.merge(repo, pull!.number);
  kubectl('apply --filename=-', String(await forge.readFile(repo, 'main', 'app.yaml')));
  expect(await findings('app')).toEqual([]);
});

test('a finding leads to one minimal pull request, and a forge that is down closes nothing', async (context) => {
  const gitea = await needGitea(context);
  const [owner, reader] = [await gitea.user('dan', SCOPES.pulls), await gitea.user('reader', SCOPES.read)];
  const compose = '\uFEFF# Media\r\nservices:\r\n  web:\r\n    image: nginx:1 # pinned\r\n';
  const repo = await gitea.repo('dan/lab', { files: { 'media/compose.yaml': compose }, readers: ['reader'] });
  const { env, cpr } = account({ NATS_URL: `nats://127.0.0.1:${await freePort()}` });
  const save = (name: string, text: string) => write(join(env.CPR_HOME, name), text);
  save('read', reader.token);
  save('own', `${owner.token}\r\n`);
  save(
    'ops.yaml',
    `facts: {folder: facts}\nforge: {url: "${gitea.url}", token_file: read, owners: dan}\nfix: {token_file: own}`,
  );
  const base = { image: 'nginx:2', state: 'running', log_driver: 'local' };
  const containers = [
    { ...base, name: 'web', compose: { project: 'media', service: 'web' } },
    { ...base, name: 'stray', timezone: 'Asia/Tokyo' },
  ];
  const facts = { version: 1, host: 'nas', collected_at: new Date().toISOString(), timezone: 'Asia/Tokyo', containers };
  save('facts/nas.json', JSON.stringify(facts));
  const findings = async () => JSON.parse((await cpr('ops', 'run', 'compliance', '--json')).stdout).findings;
  const found = await findings();
  expect(found.map(({ rule }) => rule)).toEqual(['not-from-compose', 'container-timezone', 'image-differs']);

  const fix = async (...flags: string[]) => {
    const { stdout, stderr } = await cpr('ops', 'fix', found[1].id, ...flags);
    return stdout + stderr;
  };
  expect(await fix('--dry-run')).toContain('+    environment:\n+      TZ: Asia/Tokyo\n');
  expect(await owner.forge.branches(repo)).toEqual(['main']);
  expect(await fix()).toContain(`Opened ${gitea.url}/dan/lab/pulls/1`);
  expect(await fix()).toContain(`Already proposed: ${gitea.url}/dan/lab/pulls/1`);
  await gitea.merge(repo, 1);
  expect(String(await reader.forge.readFile(repo, 'main', 'media/compose.yaml'))).toBe(
    `${compose}    environment:\r\n      TZ: Asia/Tokyo\r\n`,
  );
  expect(await fix()).toContain('The repo has this already.');

  await gitea.stop();
  const later = await findings();
  expect(later.map(({ id }) => id)).toEqual(expect.arrayContaining(found.map(({ id }) => id)));
  expect(later.filter(({ rule }) => rule === 'source-failed').map(({ subject }) => subject)).toEqual([
    'provenance',
    'repos',
  ]);
});
