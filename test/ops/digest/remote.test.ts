import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, type RequestListener, type Server } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import type { Source } from '@agent-cpr/ops';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { ciSource } from '../../../packages/ops/src/digest/ci.ts';
import { edgeSource } from '../../../packages/ops/src/digest/edge.ts';
import { logsSource, parseCounts } from '../../../packages/ops/src/digest/logs.ts';
import { opsContext } from '../../support/ops.ts';
import { needProgram, needSamples } from '../../support/programs.ts';
import { freePort, scratch, write } from '../../support/scratch.ts';

async function listen(server: Server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return `127.0.0.1:${(server.address() as AddressInfo).port}`;
}
const serve = async (answer: RequestListener) => `http://${await listen(createServer(answer))}`;

async function collect(source: Source, settings: object, nowMs = Date.now()) {
  const { found, failures } = await source.collect(await opsContext(JSON.stringify(settings), { nowMs }));
  return { lines: found.map(({ severity, subject, message }) => `${severity} ${subject} ${message}`), failures };
}

const table = (datarows: unknown[][]) => ({
  schema: [{ column_type: 'grouping' }, { column_type: 'metric' }],
  datarows,
});

async function triage(errors: object, all: object, token = 'right') {
  const url = await serve(async (request, response) => {
    const { query } = (await json(request)) as { query: string };
    const isRight = request.headers.authorization === `Basic ${btoa('right:token')}`;
    const isKnown = request.url === '/api/search/aggregate' && request.headers['x-requested-by'];
    response.writeHead(isKnown ? (isRight ? 200 : 401) : 404).end(JSON.stringify(query === '*' ? all : errors));
  });
  const logs = {
    url: `${url}/api/`,
    token_file: write(join(scratch(), 'token'), `${token}\r\n`),
    expect: ['NAS', 'mute'],
  };
  return collect(logsSource, { digest: { logs } });
}

test('log triage names the noisy and the silent sources', async () => {
  const errors = table([
    ['web', 101],
    ['nas', 100],
  ]);
  expect((await triage(errors, errors)).lines).toEqual([
    'warning web It logged over 100 errors in 1d.',
    'warning mute It logged nothing in 1d.',
  ]);
});

test('an expired token, an empty Graylog, a strange answer and a cut list are never all clear', async () => {
  const some = table([['nas', 1]]);
  await expect(triage(some, some, 'old')).rejects.toThrow('answered 401');
  await expect(triage(table([]), table([]))).rejects.toThrow('no message at all');
  await expect(triage({}, some)).rejects.toThrow("not Graylog's table");
  const full = table(Array.from({ length: 1000 }, (_, index) => [`h${index}`, 500]));
  expect((await triage(full, full)).failures?.map(({ scope }) => scope)).toEqual(['errors', 'silence']);
});

test("Graylog's sample is read", async (context) => {
  const sample = JSON.parse(readFileSync(join(needSamples(context), 'ops/graylog-aggregate.json'), 'utf8'));
  expect((await triage(sample, sample)).lines.map((line) => line.split(' ')[1])).toEqual(['docker1', 'pve1', 'mute']);
});

test("Graylog's columns are found in either order", () => {
  fc.assert(
    fc.property(fc.array(fc.tuple(fc.string(), fc.nat())), (rows) => {
      const turned = { schema: table([]).schema.toReversed(), datarows: rows.map((row) => row.toReversed()) };
      expect([parseCounts(table(rows)), parseCounts(turned)]).toEqual([new Map(rows), new Map(rows)]);
    }),
  );
});

test('a row that Graylog has no count for is left out', () => {
  expect(
    parseCounts(
      table([
        ['-', '-'],
        ['nas', 3],
      ]),
    ),
  ).toEqual(new Map([['nas', 3]]));
});

test('an endpoint is down after two bad answers, and its query is not shown', async () => {
  let tries = 0;
  const url = await serve(({ url: path }, response) => {
    response.writeHead(path === '/flaky' ? (tries++ ? 200 : 500) : parseInt(path!.slice(1))).end();
  });
  const closed = `127.0.0.1:${await freePort()}`;
  const endpoints = [
    ...['200', '302', '401', 'flaky', '502?key=k'].map((path) => `${url}/${path}`),
    `https://${closed}`,
  ];
  expect(await collect(edgeSource, { digest: { edge: { endpoints } } })).toMatchObject({
    lines: [
      `critical ${url}/502 It answers with status 502.`,
      `critical https://${closed}/ It does not answer (ECONNREFUSED).`,
    ],
    failures: [{ scope: closed, isQuiet: true }],
  });
});

test('an endpoint that never answers is down', async () => {
  const edge = { endpoints: [await serve(() => {})], timeout: '100ms' };
  expect((await collect(edgeSource, { digest: { edge } })).lines).toEqual([expect.stringContaining('took too long')]);
});

test('a certificate is judged by its end and by who signed it', async (context) => {
  const [key, cert] = ['key', 'cert'].map((name) => join(scratch(), name));
  const words = 'req -x509 -newkey ed25519 -nodes -days 30 -subj /CN=t -addext subjectAltName=IP:127.0.0.1';
  execFileSync(needProgram(context, 'openssl'), [...words.split(' '), '-keyout', key, '-out', cert], {
    stdio: 'ignore',
  });
  const host = await listen(
    createTlsServer({ key: readFileSync(key), cert: readFileSync(cert) }, (_, out) => out.end()),
  );
  const after = async (days: number, edge: object = { endpoints: [`https://${host}`], ca_file: cert }) =>
    (await collect(edgeSource, { digest: { edge } }, Date.now() + days * 86_400_000)).lines.join();
  expect(await after(0)).toBe('');
  expect(await after(10)).toMatch(/^warning \S+ Its certificate expires on \d{4}-\d\d-\d\d\.$/);
  expect(await after(11)).toBe(await after(10));
  expect(await after(25)).toMatch(/^critical .* expires on/);
  expect(await after(31)).toMatch(/^critical .* expired on/);
  expect(await after(0, { endpoints: [`tls://${host}`] })).toMatch(/^critical .* not trusted .*SELF_SIGNED/);
});

test('a failed CI run is a finding, and a repo that cannot be read costs only itself', async () => {
  const url = await serve(({ url: path = '' }, response) => {
    if (!path.startsWith('/api/v1/repos/me/site')) return void response.writeHead(404).end('{}');
    const repo = { full_name: 'me/site', html_url: '', description: '', default_branch: 'main', private: true };
    const flags = { archived: false, empty: false, mirror: false, permissions: { push: false, admin: false } };
    const statuses = /page=[2-9]/.test(path)
      ? []
      : [{ id: 1, context: 'build', status: 'failure', description: '', target_url: '' }];
    response.end(JSON.stringify(path.includes('/status') ? { state: 'failure', statuses } : { ...repo, ...flags }));
  });
  expect(await collect(ciSource, { forge: { url }, digest: { ci: { repos: ['me/gone', 'me/site'] } } })).toMatchObject({
    lines: ['warning me/site build fails on main.'],
    failures: [{ scope: 'me/gone' }],
  });
});
