import { join } from 'node:path';
import { loadFacts, PART_NAMES, partOf, staleHosts, type OpsContext } from '@agent-cpr/ops';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseFacts } from '../../../packages/ops/src/facts/parse.ts';
import { factsOf, fileFacts } from '../../support/facts.ts';
import { opsContext } from '../../support/ops.ts';
import { write } from '../../support/scratch.ts';

const FOLDER = 'facts: {folder: facts}';
const OLD = { collected_at: '2020-01-01T00:00:00Z' };

/** An orchestrator that has these facts, one to a page. */
const pushed = (...all: { host: string }[]) =>
  ({
    call: async (_: string, { after = '0' }) => ({
      hosts: [{ host: all[+after].host, received_at: new Date().toISOString(), facts: all[+after] }],
      next: +after + 1 < all.length ? String(+after + 1) : null,
    }),
  }) as Partial<OpsContext>;

test('each host gets the newer of its pushed and its filed facts', async () => {
  const context = await opsContext(FOLDER, pushed(factsOf('a', OLD), factsOf('b'), factsOf('c', OLD)));
  fileFacts(context.home, 'a');
  fileFacts(context.home, 'b', OLD);
  const loaded = await loadFacts(context);
  expect(loaded.hosts.map(({ host, origin }) => `${host} ${origin}`)).toEqual(['a folder', 'b mesh', 'c mesh']);
  expect(staleHosts(loaded, context).map(({ host }) => host)).toEqual(['c']);
});

test('a clock that is ahead does not keep facts fresh', async () => {
  const context = await opsContext(FOLDER, { nowMs: Date.now() + 3 * 86_400_000 });
  fileFacts(context.home, 'a', { collected_at: '2999-01-01T00:00:00Z' });
  expect(staleHosts(await loadFacts(context), context)).toHaveLength(1);
});

test('without a server, files work as people save them, and a bad one costs only its host', async () => {
  const context = await opsContext('facts: {folder: facts, hosts: [BOM, gone, cut]}');
  const save = (name: string, content: string | Uint8Array) => write(join(context.home, 'facts', name), content);
  const json = (host: string, more = {}) => JSON.stringify(factsOf(host, more), null, 2).replaceAll('\n', '\r\n');
  save('Bom.JSON', `\ufeff${json('bom', { ports: null, disks: 'full' })}`);
  save('wide.json', Buffer.from(`\ufeff${json('wide')}`, 'utf16le'));
  save('cut.json', json('cut').slice(0, 20));
  save('copy.json', json('wide'));
  save('newer.json', json('newer', { version: 2 }));
  save('large.json', ' '.repeat(600_000));
  save('._bom.json', 'x');
  const loaded = await loadFacts(context);
  expect(loaded.hosts.map(({ host }) => host)).toEqual(['bom', 'wide']);
  expect(Object.fromEntries(partOf(loaded, 'disks').failures.map(({ scope, message }) => [scope, message]))).toEqual({
    bom: expect.stringContaining('wrong shape'),
    copy: expect.stringContaining('name it wide.json'),
    cut: expect.stringContaining('not JSON'),
    gone: 'There are no facts from gone.',
    large: expect.stringContaining('over 512 KiB'),
    newer: expect.stringContaining('version: must be 1'),
  });
});

test('while the orchestrator is away, the hosts that push are failures', async () => {
  const before = await opsContext(FOLDER, pushed(factsOf('pusher')));
  fileFacts(before.home, 'filer');
  await loadFacts(before);
  const loaded = await loadFacts(await opsContext(FOLDER, {}, before.home));
  expect(loaded).toMatchObject({ hosts: [{ host: 'filer' }], failures: [{ scope: 'pusher' }] });
});

test('no server and no folder, or a folder that is not there, is an error', async () => {
  await expect(loadFacts(await opsContext())).rejects.toMatchObject({ code: 'no_server' });
  await expect(loadFacts(await opsContext(FOLDER))).rejects.toThrow('Cannot read the facts folder');
});

test('any value of a part is either kept or named as failed', () => {
  fc.assert(
    fc.property(fc.constantFrom(...PART_NAMES), fc.jsonValue(), (name, value) => {
      const facts = parseFacts(factsOf('a', { [name]: value }));
      expect(Number(name in facts) + Number(name in facts.failed)).toBe(value === null ? 0 : 1);
      expect(parseFacts(facts)).toEqual(facts);
    }),
  );
});
