import { existsSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { staleCardsSource } from '../../../packages/ops/src/docs/stale-cards.ts';
import { alone } from '../../../packages/ops/src/docs/state.ts';
import { syncBriefs } from '../../../packages/ops/src/docs/sync.ts';
import { opsContext } from '../../support/ops.ts';
import { write } from '../../support/scratch.ts';
import { fakeBoard } from './support.ts';

async function lab(files: Record<string, string | Buffer> = { 'zfs.md': 'Why ZFS.' }) {
  const board = fakeBoard();
  const context = await opsContext(`${board.yaml}docs:\n  briefs: briefs\n`);
  const path = (name: string) => join(context.home, 'briefs', name);
  for (const [name, text] of Object.entries(files)) write(path(name), text);
  return { board, context, path, record: join(context.stateFolder, 'cards.json'), sync: () => syncBriefs(context) };
}

test('makes cards of briefs, passes over leftovers, and reports what it cannot read', async () => {
  const leftovers = ['a.md~', '.a.md.swp', '#a.md#', '._a.md', 'a.sync-conflict-2026.md', '.trash/b.md', 'README.md'];
  const { board, sync } = await lab({
    ...Object.fromEntries(leftovers.map((name) => [name, 'Left over.'])),
    '--über zfs.MD': 'Why ZFS.',
    'later.md': '---\ndraft: true\n---\nNot yet.',
    'net/dns.md': '\uFEFF---\r\nTitle: DNS: a story\r\n---\r\nIt was DNS.\r\n',
    'wide.md': Buffer.from('\uFEFFText', 'utf16le'),
  });
  expect((await sync()).found).toMatchObject([{ subject: 'wide.md', message: expect.stringContaining('not UTF-8') }]);
  expect(board.cards()).toMatchObject([{ title: 'über zfs', assignee: 'cpr:docs' }, { title: 'DNS: a story' }]);
});

test('makes no second card after archiving, an edit, a new name or the loss of its record', async () => {
  const { board, path, record, sync } = await lab();
  await sync();
  board.change(({ cards }) => (cards[0]!.status = 'archived'));
  rmSync(record);
  write(path('zfs.md'), 'Why ZFS, really.');
  await sync();
  renameSync(path('zfs.md'), path('storage.md'));
  expect((await sync()).done).toEqual([]);
  expect(board.cards()).toHaveLength(1);
});

test('gives a copy of a brief a card of its own', async () => {
  const { board, path, sync } = await lab();
  await sync();
  write(path('btrfs.md'), 'Why ZFS.');
  await sync();
  expect(board.cards()).toMatchObject([{ title: 'zfs' }, { title: 'btrfs' }]);
});

test('finds a card that was made just before a crash, even once it is archived', async () => {
  const { board, sync } = await lab();
  board.change((state) => (state.losesReplies = true));
  await expect(sync()).rejects.toThrow('hermes kanban create failed');
  board.change((state) =>
    Object.assign(state, { losesReplies: false, cards: [{ ...state.cards[0], status: 'archived' }] }),
  );
  await sync();
  expect(board.cards()).toHaveLength(1);
});

test('makes nothing in a dry run, beside another run, or with a newer record', async () => {
  const { board, context, record, sync } = await lab();
  expect((await syncBriefs({ ...context, isDryRun: true })).done).toEqual(['Would make a card of zfs.md: zfs']);
  expect(existsSync(context.stateFolder)).toBe(false);
  await expect(alone(context, sync)).rejects.toThrow('Another run');
  write(record, '{"format":2}');
  await expect(sync()).rejects.toThrow('newer agent-cpr');
  expect(board.cards()).toEqual([]);
});

test('calls an open card stale by its last event', async () => {
  const now = Date.now() / 1000;
  const old = { title: 'Old', created_at: now - 30 * 86_400 };
  const board = fakeBoard([
    { ...old, id: 't_1', status: 'blocked' },
    { ...old, id: 't_2', status: 'running', events: [{ created_at: now }] },
    { ...old, id: 't_3', status: 'done' },
    { ...old, id: 't_4', status: 'scheduled' },
  ]);
  const { found } = await staleCardsSource.collect(await opsContext(board.yaml));
  expect(found).toMatchObject([{ subject: 't_1', severity: 'warning' }]);
});

test('does not take a missing board for an empty one', async () => {
  const context = await opsContext(`${fakeBoard().yaml}  board: gone\n`);
  await expect(staleCardsSource.collect(context)).rejects.toThrow('does not exist');
});
