import { connectBus } from '@agent-cpr/bus';
import { HOSTS } from '../schedule.ts';
import { ADDRESSES } from '../settings.ts';
import type { Owner, Workload } from './owner.ts';

/** Two servers hide the loss of the third, so each is asked whether it still takes part in the store. */
export function servers({ nats }: Owner): Workload {
  const keepsStore = async (address: string): Promise<void> => {
    const own = nats.servers.filter((url) => url.includes(address));
    const connection = await connectBus({ ...nats, servers: own }, { label: 'chaos' });
    const hasJetStream = connection.info?.jetstream;
    await connection.close();
    if (!hasJetStream) throw new Error('It has turned JetStream off.');
  };
  return {
    steps: [],
    proofs: Object.fromEntries(HOSTS.map((host) => [`${host}'s server`, () => keepsStore(ADDRESSES[host])])),
  };
}
