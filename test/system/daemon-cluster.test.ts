import { ownProgram } from '@agent-cpr/proc';
import { expect, test } from 'vitest';
import { writeConfig } from '../support/daemon.ts';
import { LOGIN, startStore } from '../support/jobs.ts';
import { account } from '../support/processes.ts';
import { eventually } from '../support/scratch.ts';

async function cluster() {
  const { servers, urls } = await startStore(3);
  const startDaemon = async (index: number) => {
    const user = account();
    writeConfig(user, { name: 'rune', nats: { servers: [urls[index]], user: LOGIN.user, password: LOGIN.pass } });
    const daemon = user.start(ownProgram('agent-cpr'));
    await daemon.printed('Connected to NATS');
    return daemon;
  };
  const client = await servers[2].client({ ...LOGIN, reconnect: false });
  const ping = () => client.request('agents.cpr.rune', '{"command":"ping"}', { timeout: 20_000 });
  return { servers, startDaemon, ping };
}

test('a daemon that has left a frozen server gets every request, though the cluster still has its old subscription', async () => {
  const { servers, startDaemon, ping } = await cluster();
  const first = await startDaemon(0);
  await eventually(ping);
  process.kill(servers[0].pid, 'SIGSTOP');
  first.child.kill('SIGKILL');
  await startDaemon(2);
  await eventually(ping);
  const replies = await Promise.all(Array.from({ length: 15 }, ping));
  expect(replies.map((reply) => reply.json<{ command: string }>().command)).toEqual(Array(15).fill('ping'));
  process.kill(servers[0].pid, 'SIGCONT');
});
