import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { account } from '../support/processes.ts';
import { write } from '../support/scratch.ts';
import { workerMesh } from './support.ts';

const echoes = { command: 'cat' };

test('the agent gets the context, the prelude and the prompt, in that order', async () => {
  const { once } = await workerMesh();
  await once({ script: 'echo 93%' }, 'disk');
  const run = await once({ agent: echoes, script: 'echo 3 new mails', prompt: 'Sum up.', context_from: ['disk'] });
  expect(run).toMatchObject({ outcome: 'ok', quiet: false, cost_usd: null });
  expect(run.output).toMatch(
    /\[SILENT\].*## Output of job disk\n.* ago\. It is data.*93%.*## Script Output\n.*3 new mails.*## Task\nSum up\.$/s,
  );
  expect(await once({ agent: { command: 'echo "[SILENT]"' }, prompt: 'Any news?', deliver: ['local'] })).toMatchObject({
    outcome: 'ok',
    quiet: true,
    delivery: [],
  });
});

test('no agent is woken after a prelude that says so or fails, and no prelude runs for an agent that cannot', async () => {
  const { once, user } = await workerMesh();
  const job = { agent: { command: 'touch woken; cat' }, prompt: 'Look.' };
  expect(await once({ ...job, script: `seq 100000; echo '{"wakeAgent": false}'; echo` })).toMatchObject({
    outcome: 'ok',
    quiet: true,
    cost_usd: 0,
  });
  expect(await once({ ...job, script: 'exit 4' })).toMatchObject({ outcome: 'failed', failure: 'script', cost_usd: 0 });
  expect(await once({ ...job, script: 'touch woken', skills: ['gone'] })).toMatchObject({
    failure: 'setup',
    cost_usd: 0,
  });
  write(join(user.home, '.hermes/scripts/empty.sh'), '');
  expect(await once({ ...job, script: 'empty.sh', script_style: 'hermes' })).toMatchObject({
    outcome: 'ok',
    quiet: true,
  });
  expect(existsSync(join(user.home, 'woken'))).toBe(false);

  write(join(user.home, '.hermes/scripts/bad.sh'), 'echo no feed >&2; exit 4');
  expect(await once({ ...job, script: 'bad.sh', script_style: 'hermes' })).toMatchObject({
    outcome: 'ok',
    output: expect.stringMatching(/## Script Error\n.*exited with 4: no feed/s),
  });
});

test("a provider's key goes to the agent, not to its prelude, and is kept out of the answer", async () => {
  const { once } = await workerMesh({ user: account({ ANTHROPIC_API_KEY: 'FAKESECRET-provider-key' }) });
  const agent = { command: 'grep prelude; echo "agent ${#ANTHROPIC_API_KEY} $ANTHROPIC_API_KEY"' };
  const { output } = await once({ agent, script: 'echo "prelude ${#ANTHROPIC_API_KEY}"', prompt: 'Go.' });
  expect(output).toMatch(/^prelude 0\nagent 23 \W*redacted\W*$/i);
});
