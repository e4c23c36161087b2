import { execFileSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { MeshError } from '@agent-cpr/protocol';
import { expect, onTestFinished, test, vi } from 'vitest';
import { staleCardsSource } from '../../packages/ops/src/docs/stale-cards.ts';
import { syncBriefs } from '../../packages/ops/src/docs/sync.ts';
import { writePosts } from '../../packages/ops/src/docs/work.ts';
import { chatModel } from '../ops/docs/support.ts';
import { opsContext } from '../support/ops.ts';
import { scratch, write } from '../support/scratch.ts';

test(
  "takes a brief across a real Hermes' board, whose dispatcher leaves it alone",
  { timeout: 180_000 },
  async ({ skip }) => {
    const bin = process.env.HERMES_BIN || skip('HERMES_BIN is not set');
    const root = scratch();
    const home = join(root, '.hermes');
    write(join(home, 'config.yaml'), 'kanban:\n  default_assignee: default\n');
    vi.stubEnv('HOME', root);
    onTestFinished(() => void vi.unstubAllEnvs());
    const env = { HOME: root, HERMES_HOME: home, PATH: process.env.PATH };
    const kanban = (...args: string[]) => execFileSync(bin, ['kanban', ...args], { env, encoding: 'utf8' });
    const model = await chatModel('- An outline.', 'The post.');
    const context = await opsContext(`kanban:\n  home: ${home}\n  bin: ${bin}\n${model.yaml}  briefs: briefs\n`);
    write(join(context.home, 'briefs/a.md'), '# --Über ZFS\n\n- checksums');

    await syncBriefs(context);
    const [{ id }] = JSON.parse(kanban('list', '--json'));
    expect(JSON.parse(kanban('dispatch', '--dry-run', '--json'))).toMatchObject({
      spawned: [],
      skipped_nonspawnable: [id],
    });
    const { found } = await staleCardsSource.collect({ ...context, nowMs: Date.now() + 8 * 86_400_000 });
    expect(found).toMatchObject([{ subject: id }]);

    const askGate = () => Promise.reject(new MeshError('bad_request', 'Refused: line 6.'));
    await writePosts({ ...context, askGate, settings: { ...context.settings, gates: { posts: 'blog' } } });
    expect(JSON.parse(kanban('show', id, '--json'))).toMatchObject({
      task: { title: '--Über ZFS', status: 'blocked' },
      comments: [{ body: 'The brief:\n\n- An outline.' }, { body: 'BLOCKED: Refused: line 6.' }],
    });
    kanban('unblock', id);
    await writePosts(context);
    expect(JSON.parse(kanban('list', '--json'))).toMatchObject([
      { status: 'done', result: expect.stringMatching(/-uber-zfs\.md$/) },
    ]);

    kanban('archive', id);
    rmSync(join(context.stateFolder, 'cards.json'));
    await syncBriefs(context);
    expect(JSON.parse(kanban('list', '--archived', '--json'))).toHaveLength(1);
  },
);
