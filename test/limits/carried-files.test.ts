import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { readMesh } from '@agent-cpr/config';
import { MeshError } from '@agent-cpr/protocol';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { backupLines, backupRecords } from '../../packages/client/src/cron/backup-format.ts';
import { readInvitation } from '../../packages/setup/src/mesh/invitation.ts';
import { damaged, hostileBytes, hostileFiles, runs, valueOrRefusal } from '../support/generated.ts';
import { account } from '../support/processes.ts';
import { freePort, scratch, write } from '../support/scratch.ts';

test('an invitation and mesh.json are read or refused, and a refusal never shows the key', async () => {
  const user = account();
  const invitation = join(user.home, 'clomp.invite');
  expect(await user.cpr('init', '--name', 'rune', '--port', `${await freePort()}`)).toMatchObject({ status: 0 });
  expect(await user.cpr('invite', 'clomp', '--out', invitation)).toMatchObject({ status: 0 });
  const { seed } = await readInvitation(invitation);
  for (const [path, read] of [
    [invitation, readInvitation],
    [join(user.env.CPR_HOME, 'mesh.json'), readMesh],
  ] as const)
    for (const bytes of fc.sample(hostileFiles([JSON.parse(readFileSync(path, 'utf8'))]), runs(100))) {
      const outcome = await valueOrRefusal<unknown>(() => read(write(path, bytes)));
      if (outcome instanceof MeshError) expect(outcome.message).not.toContain(seed);
    }
});

test('a backup gives all its records as they were, or is refused', async () => {
  const records = ['{"a":1}', '{"b":"é"}'].map((data) => ({ subject: 'store.state.job.a', data }));
  const file = join(scratch(), 'backup');
  const summary = () => ({ file, created_at: '2030-01-01T00:00:00Z', records: 0, sha256: '' });
  const all = async <Item>(items: AsyncIterable<Item>) => {
    const list: Item[] = [];
    for await (const item of items) list.push(item);
    return list;
  };
  const whole = (await all(backupLines(records as never, summary()))).join('');
  const headers = hostileFiles([JSON.parse(whole.split('\n')[0])]);
  for (const bytes of [
    whole,
    ...fc.sample(fc.oneof(damaged(whole), headers, hostileBytes), runs(200)),
    '{"format":"agent-cpr-backup","version":1,"created_at":{"toString":1}}',
  ]) {
    write(file, bytes);
    const outcome = await valueOrRefusal(() => all(backupRecords(summary())));
    if (bytes === whole || !(outcome instanceof MeshError)) expect(outcome).toEqual(records);
  }
});
