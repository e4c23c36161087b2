import { join } from 'node:path';
import { expect, test } from 'vitest';
import { findDrift } from '../../packages/ops/src/docs/drift/collect.ts';
import { opsContext } from '../support/ops.ts';
import { write } from '../support/scratch.ts';
import { giteaForFile, SCOPES } from './support/gitea.ts';

const needGitea = giteaForFile();

test('finds drift in the posts folder of a private repo', { timeout: 300_000 }, async (testContext) => {
  const gitea = await needGitea(testContext);
  const { token } = await gitea.user('me', SCOPES.read);
  const post = '\uFEFF# Graphs\r\n\r\nI run Grafana 9.\r\n';
  await gitea.repo('me/blog', { files: { 'posts/café #1.md': post, 'posts-old/a.md': post } });
  const context = await opsContext(
    `forge: {url: "${gitea.url}", token_file: token}\ndrift: {repo: me/blog, path: ./posts/}\nfacts: {folder: facts}`,
  );
  const containers = [{ name: 'grafana', image: 'grafana/grafana:11.2.0', state: 'running' }];
  const facts = { version: 1, host: 'nas', collected_at: new Date().toISOString(), containers };
  write(join(context.home, 'facts/nas.json'), JSON.stringify(facts));
  write(join(context.home, 'token'), token);
  expect(await findDrift(context)).toMatchObject({
    found: [{ rule: 'drift-version', data: { file: 'posts/café #1.md', line: '3' } }],
    failures: [],
  });
});
