import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { kubernetesSources } from '@agent-cpr/ops';
import { expect, onTestFinished, test, type TestContext } from 'vitest';
import { checkAccess } from '../../../packages/ops/src/kubernetes/access.ts';
import { readNodes } from '../../../packages/ops/src/kubernetes/cluster.ts';
import { opsContext } from '../../support/ops.ts';
import { needProgram } from '../../support/programs.ts';
import { scratch, write } from '../../support/scratch.ts';

const page = (name: string, next?: string) => ({ metadata: { continue: next }, items: [{ metadata: { name } }] });

/** `answer` gives a body, a bare status, or nothing in order to hang. */
async function serve(test: TestContext, answer: (url: string, body: string) => object | number | undefined) {
  const home = scratch();
  const request =
    'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out ca -subj /CN=api -addext subjectAltName=IP:127.0.0.1';
  execFileSync(needProgram(test, 'openssl'), request.split(' '), { cwd: home, stdio: 'ignore' });
  const cert = readFileSync(join(home, 'ca'));
  const server = createServer({ key: readFileSync(join(home, 'key')), cert }, async (request, response) => {
    const body = (await request.toArray()).join('');
    const given = request.headers.authorization === 'Bearer reader' ? answer(request.url!, body) : 401;
    if (given === 429 || given === 504) response.setHeader('retry-after', '0');
    if (given) response.writeHead(typeof given === 'number' ? given : 200).end(JSON.stringify(given));
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  write(join(home, 'token'), '\uFEFFreader\r\n');
  const url = `https://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const context = (keys = `url: '${url}', ca_file: ca, token_file: token`) =>
    opsContext(`kubernetes: {${keys}}`, {}, home);
  return { home, url, cert, context };
}

test('no source runs unless the settings name a cluster in full', async () => {
  const context = await opsContext();
  expect(kubernetesSources.map((source) => source.isConfigured?.(context))).toEqual([false, false, false, false]);
  await expect(opsContext('kubernetes: {token_file: token}')).rejects.toThrow('needs either url and token_file');
  await expect(opsContext('kubernetes: {url: "http://127.0.0.1:1", token_file: t}')).rejects.toThrow('https://');
});

test('an expired list starts again without its old pages, three times at most', async (test) => {
  const answers = [page('stale', 'x'), 410, page('a', 'y'), page('b'), 410, 410, 410, page('late')];
  const context = await (await serve(test, () => answers.shift())).context();
  expect((await readNodes(context)).map(({ metadata }) => metadata.name)).toEqual(['a', 'b']);
  await expect(readNodes(context)).rejects.toThrow('expired 3 times');
});

test('a page is asked for again when the server says to come back, five times at most', async (test) => {
  const answers = [page('a', 'x'), 429, 504, page('b'), 429, 429, 429, 429, 429, 500, page('late')];
  const context = await (await serve(test, () => answers.shift())).context();
  expect((await readNodes(context)).map(({ metadata }) => metadata.name)).toEqual(['a', 'b']);
  await expect(readNodes(context)).rejects.toThrow('answered 429');
  await expect(readNodes(context)).rejects.toThrow('answered 500');
});

test('a foreign, huge, untrusted or missing answer is an error, never an empty list', async (test) => {
  const stop = new AbortController();
  const answers = [{}, 302, page('x'.repeat(33 * 2 ** 20))];
  const { context, url } = await serve(test, () => answers.shift() ?? void stop.abort());
  await expect(readNodes(await context(`url: '${url}', token_file: token`))).rejects.toThrow('SELF_SIGNED');
  for (const fault of ['not what Kubernetes sends', 'answered 302', 'over 32 MiB', 'took too long'])
    await expect(readNodes({ ...(await context()), signal: stop.signal })).rejects.toThrow(fault);
});

test('a kubeconfig serves when its context has a token', async (test) => {
  const { context, home, url, cert } = await serve(test, () => page('a'));
  const lines = [
    'current-context: admin',
    'preferences: {}',
    `clusters: [{name: c, cluster: {server: '${url}', certificate-authority-data: ${cert.toString('base64')}}}]`,
    'contexts: [{name: admin, context: {cluster: c, user: admin}}, {name: ro, context: {cluster: c, user: ro}}]',
    'users: [{name: admin, user: {exec: {command: login}}}, {name: ro, user: {tokenFile: ../token}}]',
  ];
  write(join(home, 'kube/config'), lines.join('\r\n'));
  expect(await readNodes(await context('kubeconfig: kube/config, context: ro'))).toHaveLength(1);
  await expect(readNodes(await context('kubeconfig: kube/config'))).rejects.toThrow('has no token');
});

test('where rules cannot be listed, each right is asked about in each namespace', async (test) => {
  const { context } = await serve(test, (url, body) => {
    if (url.includes('/namespaces')) return page('shop');
    if (url.includes('rulesreviews')) return { status: { incomplete: true, resourceRules: [] } };
    const { verb, resource, namespace } = JSON.parse(body).spec.resourceAttributes;
    return { status: { allowed: verb === 'list' && (resource === 'pods' || namespace === 'shop') } };
  });
  expect((await checkAccess(await context())).found).toMatchObject([{ rule: 'can-read-secrets', key: 'shop' }]);
});
