import { once } from 'node:events';
import { appendFileSync } from 'node:fs';
import { createServer, request } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { fileOf, json } from '../setup/mesh/support.ts';
import { crewHost, runUp } from '../support/crew.ts';
import { startModel } from '../support/model.ts';
import { account } from '../support/processes.ts';
import { eventually, write } from '../support/scratch.ts';
import { giteaForFile, SCOPES, type Gitea } from './support/gitea.ts';

const sharedGitea = giteaForFile();
const SECRET = 'hunter2-of-the-wiki';
const COMPOSE = `# The family's wiki.
services:
  wiki:
    image: wiki:2.5 # pinned
    environment:
      - LANG=de_DE
`;

const container = (env: string[]) => ({
  Name: '/wiki',
  State: { Status: 'running' },
  Config: {
    Image: 'wiki:2.5',
    Env: [`DB_PASSWORD=${SECRET}`, ...env],
    Labels: {
      'com.docker.compose.project': 'wiki',
      'com.docker.compose.service': 'wiki',
      'com.docker.compose.project.working_dir': '/srv/stacks/wiki',
      'com.docker.compose.project.config_files': '/srv/stacks/wiki/compose.yaml',
    },
  },
  HostConfig: { LogConfig: { Type: 'local' } },
  NetworkSettings: {},
});

/** Stands between the crew and the forge, and lists what passes. */
async function countingProxy(port: number) {
  const seen = { reads: 0, writes: [] as string[] };
  const server = createServer((incoming, response) => {
    const { method, url: path, headers } = incoming;
    if (method === 'GET') seen.reads += 1;
    else seen.writes.push(`${method} ${path}`);
    const onward = request({ host: '127.0.0.1', port, method, path, headers }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode!, answer.headers)),
    );
    incoming.pipe(onward.on('error', () => response.destroy()));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, seen };
}

/** A homelab's forge, and the crew on its host, set up as the manual says. */
async function homelab(gitea: Gitea, modelUrl: string) {
  const owner = await gitea.user('lab');
  const tokens = {
    read: (await gitea.user('reader', SCOPES.read)).token,
    issues: (await gitea.user('reporter', SCOPES.issues)).token,
    posts: (await gitea.user('writer', SCOPES.pulls)).token,
  };
  await gitea.repo('lab/stacks', { files: { 'wiki/compose.yaml': COMPOSE }, readers: ['reader'] });
  await gitea.repo('lab/ops', { readers: ['reporter'] });
  await gitea.repo('lab/blog', { readers: ['writer'] });
  const { url, seen } = await countingProxy(gitea.port);

  const host = await crewHost('init');
  const { user, succeed, program } = host;
  const deploy = (...env: string[]) => write(join(user.home, 'inspect.json'), JSON.stringify([container(env)]));
  const info = '{"ServerVersion": "27.0.0", "LoggingDriver": "local"}';
  program('docker', `case $1 in ps) echo abc;; inspect) cat '${deploy()}';; info) echo '${info}';; esac`);
  program('timedatectl', 'echo Europe/Berlin');
  for (const [name, token] of Object.entries(tokens))
    write(fileOf(user, name === 'read' ? '' : 'gates', `${name}.token`), `${token}\n`);

  await succeed('ops', 'install');
  const forge = `forge: { url: "${url}", token_file: read.token, owners: [lab] }\n`;
  const docs = `docs: { model: { url: "${modelUrl}/v1", name: local } }\n`;
  appendFileSync(fileOf(user, 'ops.yaml'), `gates: { issues: issues, posts: posts }\n${forge}${docs}`);
  await succeed('ops', 'install');
  for (const [gate, repo] of [
    ['issues', 'lab/ops'],
    ['posts', 'lab/blog'],
  ])
    appendFileSync(
      fileOf(user, `gates/${gate}.yaml`),
      `forge: { url: "${url}", token_file: ${gate}.token, repo: ${repo} }\n`,
    );
  await runUp(user, 'gate');

  const laptop = account();
  await succeed('invite', 'laptop', '--role', 'operator');
  await laptop.cpr('join', join(user.home, 'laptop.invite'));
  write(fileOf(laptop, 'own.token'), owner.token);
  write(fileOf(laptop, 'ops.yaml'), `forge: { url: "${url}", owners: [lab] }\nfix: { token_file: own.token }\n`);
  return { ...host, laptop, deploy, seen };
}

test(
  'the crew goes from facts to issue, acknowledgement, expiry and fix, and from idea to pull request',
  { timeout: 600_000 },
  async (context) => {
    const gitea = await sharedGitea(context);
    const model = await startModel(({ text }) => ({
      text: text.includes('Turn this idea') ? 'For tinkerers: one zone everywhere.' : '## Why\n\nLogs line up.',
    }));
    onTestFinished(model.close);
    const { user, laptop, succeed, runJob, deploy, seen } = await homelab(gitea, model.url);
    const morning = async () => {
      for (const job of ['facts-rune', 'compliance', 'digest']) await runJob(job);
    };
    const issues = () => gitea.api('GET', '/repos/lab/ops/issues?state=all&type=issues');
    const zoneIssues = async () => (await issues()).filter(({ title }) => title.includes('Time zones'));
    const fileAt = async (repo: string, path: string, ref: string) =>
      atob((await gitea.api('GET', `/repos/${repo}/contents/${path}?ref=${ref}`)).content);

    await morning();
    const [{ number, body }] = await zoneIssues();
    const { findings } = await json(user, 'ops', 'findings', '--source', 'timezone');
    expect(findings).toMatchObject([{ subject: expect.stringContaining('wiki') }]);
    const [{ id }] = findings;
    expect(body).toContain(id);
    expect(await zoneIssues()).toMatchObject([{ state: 'open', user: { login: 'reporter' } }]);
    expect(JSON.stringify([await issues(), await json(user, 'facts', 'show')])).not.toContain(SECRET);

    const before = structuredClone(seen);
    expect(before.writes).toContain('POST /api/v1/repos/lab/ops/issues');
    await morning();
    expect(seen.reads).toBeGreaterThan(before.reads);
    expect(seen.writes, 'an unchanged day').toEqual(before.writes);

    await succeed('ops', 'ack', id, '--for', '1h', '--why', 'Moving on Sunday');
    await runJob('compliance');
    expect(await zoneIssues()).toMatchObject([
      { number, state: 'closed', body: expect.stringContaining('Moving on Sunday') },
    ]);

    await succeed('ops', 'ack', id, '--for', '1s', '--why', 'Nearly there');
    await eventually(async () => {
      await runJob('compliance');
      expect(await zoneIssues()).toMatchObject([{ number, state: 'open' }]);
    }, 120_000);

    const fix = await json(laptop, 'ops', 'fix', id);
    expect(fix, JSON.stringify(fix)).toMatchObject({ outcome: 'created' });
    await gitea.merge('lab/stacks', fix.pull.number);
    expect(await fileAt('lab/stacks', 'wiki/compose.yaml', 'main')).toBe(`${COMPOSE}      - TZ=Europe/Berlin\n`);
    deploy('TZ=Europe/Berlin');
    await morning();
    expect(await zoneIssues()).toMatchObject([{ number, state: 'closed' }]);

    const idea = write(join(user.home, 'one-zone.md'), '# One zone\r\nWhy every container gets TZ.\r\n');
    for (let turn = 0; turn < 2; turn += 1) await succeed('ops', 'run', 'docs', '--input', idea, '--as', 'docs');
    const pulls = await gitea.api('GET', '/repos/lab/blog/pulls?state=all');
    expect(pulls).toMatchObject([{ state: 'open', head: { repo: { full_name: 'writer/blog' } } }]);
    const [{ filename }] = await gitea.api('GET', `/repos/lab/blog/pulls/${pulls[0].number}/files`);
    expect(await fileAt('writer/blog', filename, pulls[0].head.sha)).toMatch(/title: "One zone"[^]*Logs line up/);
    expect(model.requests.map(({ text }) => text.includes('For tinkerers'))).toEqual([false, true]);
  },
);
