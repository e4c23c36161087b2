import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { account } from '../support/processes.ts';
import { receiver } from '../support/receivers.ts';
import { write } from '../support/scratch.ts';
import { textOf, workerMesh } from './support.ts';

test('each target has its own outcome, and a retry does not run the job again', async () => {
  const [hook, gone] = [await receiver(), await receiver(() => ({ status: 404 }))];
  hook.script.push({ status: 503 });
  const targets = { hook: { webhook: hook.origin }, gone: { webhook: gone.origin } };
  const { once, stateDir, user } = await workerMesh({ config: { targets, alerts: ['gone'] } });
  const folder = join(stateDir, 'output/disk');
  for (let day = 1000; day < 1100; day++) write(join(folder, `disk.${day}.txt`), 'old');

  const run = await once(
    { script: "echo ran >> starts; printf ' a\\n\\n\\tb\\n'", deliver: ['local', 'hook', 'gone'] },
    'disk',
  );
  expect(run.delivery).toMatchObject([
    { target: 'local', status: 'delivered' },
    { target: 'hook', status: 'delivered', attempts: 2 },
    { target: 'gone', status: 'failed', reason: expect.stringContaining('404') },
  ]);
  expect(hook.bodies()).toMatchObject([{ text: ' a\n\n\tb\n', job: 'disk', run: run.run }]);
  expect(textOf(join(user.home, 'starts'))).toBe('ran\n');
  const file = join(folder, `${run.run}.txt`);
  expect([textOf(file), statSync(file).mode & 0o777]).toEqual([' a\n\n\tb\n', 0o600]);
  expect(readdirSync(folder)).toHaveLength(100);
  expect(readdirSync(folder)).not.toContain('disk.1000.txt');
});

test("a notice's title says how the run ended", async () => {
  const hook = await receiver();
  const { once } = await workerMesh({ config: { targets: { hook: { webhook: hook.origin } } } });
  await once({ script: 'exit 1', deliver: ['hook'] }, 'bad');
  await once({ script: 'sleep 600', timeout: '1s', deliver: ['hook'] }, 'slow');
  expect(hook.bodies()).toMatchObject([{ title: 'Job bad failed' }, { title: 'Job slow timed out' }]);
});

test('origin, platforms and all go through hermes send, on the pinned profile', async () => {
  const user = account();
  const home = join(user.home, '.hermes/profiles/work');
  const bin = write(
    join(user.home, 'hermes'),
    `#!/bin/sh\necho "$HERMES_HOME $* $(cat)" >> ~/sent\necho '{"success": true}'`,
    0o755,
  );
  write(
    join(home, '.env'),
    'TELEGRAM_BOT_TOKEN=FAKESECRET-a\nTELEGRAM_HOME_CHANNEL=42\nDISCORD_BOT_TOKEN=FAKESECRET-b\nSLACK_HOME_CHANNEL=C1\n',
  );
  const { once } = await workerMesh({ user, config: { gateway: { home, bin }, targets: { log: { file: '~/log' } } } });
  const origin = { agent: 'rune', platform: 'telegram', chat: '-100', thread: '7' };
  const { delivery } = await once({ script: 'echo MEDIA:/tmp/a.png', origin, deliver: ['origin', 'all'] });
  expect(delivery.map(({ target, status }) => `${target} ${status}`)).toEqual([
    'origin delivered',
    'log delivered',
    'telegram delivered',
  ]);
  expect(textOf(join(user.home, 'sent'))).toBe(
    ['telegram:-100:7', 'telegram']
      .map((to) => `${home} -p work send --to=${to} --json --file - MEDIA :/tmp/a.png\n`)
      .join(''),
  );
});
