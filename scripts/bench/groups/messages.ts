import { readFileSync } from 'node:fs';
import { isFinal } from '@agent-cpr/calls';
import type { Figure } from '../figure.ts';
import { startLeader } from '../jobs/mesh.ts';
import type { Lab } from '../lab.ts';
import { inLanes, programOf, startPeerMesh } from '../peers/mesh.ts';

const MESSAGES = 10_000;
const AT_ONCE = 50;
const KILL_EVERY = 900;

export async function messages(lab: Lab): Promise<Figure[]> {
  const { mesh, leader, peers } = await startPeerMesh(lab, 'mesh');
  const turnsFile = lab.write('turns', '');
  const bridgeCommand = [...(await programOf(lab, 'instant-bridge')), turnsFile] as const;
  let bridge = lab.start(bridgeCommand, mesh.env);
  const kills = { bridge: 0, server: 0 };
  const killOne = async (): Promise<void> => {
    const victim = kills.bridge > kills.server ? 'server' : 'bridge';
    kills[victim]++;
    await lab.stop(victim === 'server' ? mesh.serverPid : bridge, 'SIGKILL');
    if (victim === 'server') mesh.serverPid = await mesh.startServer();
    else bridge = lab.start(bridgeCommand, mesh.env);
  };
  const ids: string[] = [];
  await inLanes(MESSAGES, AT_ONCE, async (index) => {
    if (index > 0 && index % KILL_EVERY === 0 && index < MESSAGES - AT_ONCE * 4) await killOne();
    ids[index] = (await peers.ask('rune', String(index))).task;
  });

  // A new orchestrator knows only what the store has kept.
  await lab.stop(leader);
  await startLeader(mesh);
  const turns = readFileSync(turnsFile, 'utf8').split('\n').filter(Boolean);
  const taken = new Set(turns);
  let [answered, unknown] = [0, 0];
  await inLanes(MESSAGES, AT_ONCE, async (index) => {
    const task = await peers.task(ids[index] ?? '').catch(() => undefined);
    if (!task || !isFinal(task.state)) return;
    if (task.answer === `Read: ${index}` && taken.has(String(index))) answered++;
    else if (task.state === 'failed' && task.reason?.includes('outcome is unknown')) unknown++;
  });
  const atMost = (name: string, ours: number, limit: number): Figure => ({
    ...{ name, ours, unit: '' },
    goal: { of: 'value', is: 'at most', limit },
  });
  return [
    atMost(
      `of 10,000 messages across ${kills.bridge} kills of the bridge and ${kills.server} of the server, those lost`,
      MESSAGES - answered - unknown,
      0,
    ),
    atMost('those that had a second turn', turns.length - taken.size, 0),
    atMost('those that failed in a kill, outcome unknown', unknown, kills.bridge),
  ];
}
