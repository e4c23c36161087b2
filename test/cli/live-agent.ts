import { ownProgram } from '@agent-cpr/proc';
import { expect } from 'vitest';
import { hermesHome } from '../support/hermes.ts';
import { startNats } from '../support/nats.ts';
import { account } from '../support/processes.ts';
import { eventually, write } from '../support/scratch.ts';

/** The agent rune: a real daemon over a running practice gateway, on a real server. */
export async function liveAgent(faults: { drain_ms?: number } = {}) {
  const nats = await startNats();
  const user = account({ NATS_URL: nats.url });
  const hermes = await hermesHome({ user, faults });
  write(user.configFile, JSON.stringify({ gateway: { home: hermes.home, bin: hermes.bin, stable_for: '100ms', stop_grace: faults.drain_ms ? '10m' : '1s' } }));
  const gateway = await hermes.start();
  const daemon = user.start([...ownProgram('agent-cpr'), 'rune']);
  const client = await nats.client();
  const ask = async (command: string) =>
    (await client.request('agents.cpr.rune', JSON.stringify({ command }), { timeout: 20_000 })).json<{
      result: { gateway: { state: string; pid: number }; last_repair: { outcome: string } | null };
    }>();
  const status = async () => (await ask('status')).result;
  await eventually(async () => expect((await status()).gateway.state, daemon.output.stderr).toBe('running'));
  return { ...user, hermes, gateway, daemon, status };
}
