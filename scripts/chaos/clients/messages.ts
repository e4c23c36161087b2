import { randomUUID } from 'node:crypto';
import type { Task } from '@agent-cpr/calls';
import { MeshError } from '@agent-cpr/protocol';
import { HOSTS } from '../schedule.ts';
import type { Owner, Workload } from './owner.ts';

const PROOF_WAIT_MS = 15_000;

/** Messages to each agent in turn. The client resends one by itself through an outage. */
export function messages({ client: { peers }, told }: Owner): Workload {
  const send = async (agent: string): Promise<Task> => {
    const text = `message-${randomUUID().slice(0, 13)}`;
    const sent = await peers.tell(agent, text, { expectedAction: 'reply' });
    told.messages.push({ text, sent });
    return sent;
  };
  const answers = async (agent: string): Promise<void> => {
    const { state, reason } = await peers.task((await send(agent)).task, { waitMs: PROOF_WAIT_MS });
    if (state !== 'completed') throw new Error(`A message is ${state}. ${reason ?? ''}`);
  };
  return {
    steps: [[1000, (round) => send(HOSTS[round % HOSTS.length] ?? '')]],
    proofs: Object.fromEntries(HOSTS.map((agent) => [`${agent}'s bridge`, () => answers(agent)])),
    async readBack() {
      for (const message of told.messages)
        message.atDawn = await peers.task(message.sent.task).catch((error: unknown) => {
          if (error instanceof MeshError && error.code === 'not_found') return undefined;
          throw error;
        });
    },
  };
}
