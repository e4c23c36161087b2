import { connectWith, readReply } from '@agent-cpr/client';
import type { Config } from '@agent-cpr/config';
import { MeshError } from '@agent-cpr/protocol';

const PING_TIMEOUT_MS = 2000;

/** Undefined when that very process answers to the config's name. Otherwise, why it did not. */
export async function pingProblem(config: Config, pid: number | undefined): Promise<MeshError | undefined> {
  try {
    const client = await connectWith(config, { reconnect: false });
    const reply = await client
      .call(config.name, 'ping', {}, { timeoutMs: PING_TIMEOUT_MS })
      .finally(() => client.close());
    const reading = readReply('ping', reply);
    // An allow list may deny this caller even a ping. Only a daemon that has one can say so.
    if (reading.kind === 'error') return reading.error.code === 'forbidden' && config.allow ? undefined : reading.error;
    if (reading.kind === 'result' && reading.result.pid === pid) return undefined;
    return new MeshError('busy', `Another daemon answers to the name ${config.name}.`, {
      nextStep: 'Stop that one, or choose another name.',
    });
  } catch (error) {
    if (error instanceof MeshError) return error;
    throw error;
  }
}
