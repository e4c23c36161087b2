import { readFileSync } from 'node:fs';
import { shellQuote } from '@agent-cpr/proc';
import type { Lab } from '../bench/lab.ts';
import { runJob } from './jobs.ts';
import { AGENTS, startWholeMesh, type WholeMesh } from './mesh.ts';
import { teamOf } from './team.ts';

/** The two ways in which the mesh can reach a model. */
export interface ModelCalls {
  /** By a job or a team's member. */
  agentStarts: number;
  /** Added to the gateways' chats, as by a bridge's turn. */
  chatMessages: number;
}

export interface DormantMesh extends WholeMesh {
  /** Since before the jobs were applied. */
  modelCalls: () => Promise<ModelCalls>;
  /** Does one thing of each way, to show that they are counted. */
  wake: () => Promise<void>;
}

/** The whole mesh with default settings, and with an agent's job and a team that are not due. */
export async function startDormantMesh(lab: Lab): Promise<DormantMesh> {
  const mesh = await startWholeMesh(lab, {});
  const { client } = mesh;
  const starts = lab.write('agent-starts', '');
  const agent = { command: `echo >>${shellQuote(starts)}; echo Done.` };
  const chatMessages = async (): Promise<number> => {
    const lists = await Promise.all(AGENTS.map((name) => client.sessions(name)));
    return lists.flatMap(({ sessions }) => sessions).reduce((sum, { messages }) => sum + messages, 0);
  };
  const before = await chatMessages();
  await client.cron.apply({
    briefing: { schedule: 'every day', prompt: 'Say what has changed.', agent },
    harden: { schedule: 'every day', host: 'rune', team: { ...(await teamOf(lab)), members: { builder: { agent } } } },
  });
  return {
    ...mesh,
    modelCalls: async () => ({
      agentStarts: readFileSync(starts).length,
      chatMessages: (await chatMessages()) - before,
    }),
    async wake() {
      await Promise.all([runJob(mesh, 'briefing'), client.peers.ask('clomp', 'Are you there?')]);
    },
  };
}
