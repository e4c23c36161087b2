import { join } from 'node:path';
import { connectBus } from '@agent-cpr/bus';
import { sleep } from '@agent-cpr/proc';
import { jetstreamManager } from '@nats-io/jetstream';
import type { Guarantee } from './checks/index.ts';
import { insist, type Owner } from './clients/owner.ts';
import { inject } from './faults.ts';
import { PING_WAIT_MS, RESTART_BUDGET, SECRET_WORD } from './settings.ts';
import type { World } from './world/world.ts';

const WAIT_MS = 60_000;
/** The checker is not told of this. */
export const RAISED_RESTART_BUDGET = 100;

/** For each guarantee, a real deed in the running mesh that breaks it behind the checker's back. */
const SABOTAGE: Record<Guarantee, (world: World, owner: Owner) => Promise<unknown>> = {
  'no slot starts twice': ({ witness }, { client }) =>
    client.cron.apply({ retried: { schedule: 'in 1s', retries: 1, script: `${witness.jobScript()}; false` } }),
  async 'every slot has an outcome'(_, { client }) {
    await client.cron.pause('roaming');
    await sleep(5000);
    await client.cron.resume('roaming');
  },
  'no acknowledged job is lost': (_, { client, told }) =>
    insist(() => client.cron.remove(told.addedJobs[0] ?? 'none-yet'), WAIT_MS),
  'no result is lost': (world, owner) => purge(world, owner, 'cpr-output'),
  'no acknowledged message is lost': (world, owner) => purge(world, owner, 'cpr-mail'),
  'no acknowledged report is lost': ({ outside }) =>
    Promise.resolve(Object.assign(outside.issues[0] ?? {}, { title: 'Something else' })),
  async 'no restart is beyond the budget'(world, { client }) {
    for (let round = 0; round <= RESTART_BUDGET.restarts; round++) {
      await inject(world, { kind: 'kill-gateway', host: 'rune', atMs: 0, lastsMs: 0 });
      await insist(() => client.restartGateway('rune', { confirm: true }), WAIT_MS);
    }
  },
  'no healthy gateway is restarted': (_, { client }) => client.restartGateway('clomp', { confirm: true }),
  async 'every fault is healed or alerted'(world, { client }) {
    await client.hold('zed', { for: '35s' });
    await inject(world, { kind: 'kill-gateway', host: 'zed', atMs: 0, lastsMs: 0 });
  },
  async 'recovery answers while its server is in reach'(world) {
    await sleep(10_000);
    await inject(world, { kind: 'freeze', host: 'clomp', service: 'daemon', atMs: 0, lastsMs: PING_WAIT_MS + 3000 });
  },
  // No host knows this as a secret, and it has no telling shape.
  'no secret leaks': (_, { client }) =>
    client.cron.apply({
      leaky: { schedule: 'in 1s', deliver: ['outside'], script: `echo ${SECRET_WORD.toLowerCase()} | tr a-z A-Z` },
    }),
  'no process is left': (world) =>
    Promise.resolve(world.hosts.rune.start(['sleep', 'infinity'], world.logFile('rune', 'stray'))),
};

export async function sabotage(world: World, owner: Owner): Promise<void> {
  await Promise.all(Object.values(SABOTAGE).map((deed) => deed(world, owner)));
}

/** Empties a stream with an orchestrator's key, once the owner has read from it. */
async function purge(world: World, { nats }: Owner, stream: string): Promise<void> {
  await sleep(15_000);
  const login = { nkey: join(world.hosts.rune.home, 'cpr/keys/orchestrator.nk'), sender: 'orchestrator' };
  const connection = await connectBus({ ...nats, ...login }, { label: 'sabotage' });
  await (await jetstreamManager(connection)).streams.purge(stream);
  await connection.close();
}
