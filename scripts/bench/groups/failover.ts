import { ownProgram } from '@agent-cpr/proc';
import type { RecordOf } from '../../../services/orchestrator/src/store/kinds.ts';
import { ONLY, stateSubject } from '../../../services/orchestrator/src/store/mirror.ts';
import type { Figure } from '../figure.ts';
import { applyProbes, startJobMesh, startLeader, startWorker, type JobMesh } from '../jobs/mesh.ts';
import { Starts } from '../jobs/starts.ts';
import type { CommandLine, Lab } from '../lab.ts';

const LEASE_S = 10;
const FAULTS = 3;

export async function failover(lab: Lab): Promise<Figure[]> {
  await lab.run(onHost('trial', ['true']));
  const [killedS, frozenS, stoppedS] = await Promise.all([
    longestGapS(lab, 'SIGKILL'),
    longestGapS(lab, 'SIGSTOP'),
    longestGapS(lab, 'SIGTERM'),
  ]);
  const lease = { name: 'the lease', value: LEASE_S };
  return [
    {
      name: 'leader killed to next run',
      unit: 's',
      ours: killedS,
      baseline: lease,
      goal: { of: 'excess', is: 'at most', limit: 2 },
    },
    { name: 'leader frozen to next run', unit: 's', ours: frozenS, baseline: lease },
    { name: 'leader stopped to next run', unit: 's', ours: stoppedS, goal: { of: 'value', is: 'below', limit: 1 } },
  ];
}

/** Under a host name of its own, so that a standby cannot look for the leader's process and must wait for the lease. */
function onHost(name: string, command: CommandLine): CommandLine {
  return ['unshare', '--map-root-user', '--uts', 'sh', '-c', 'hostname "$0" && exec "$@"', name, ...command];
}

async function longestGapS(lab: Lab, signal: NodeJS.Signals): Promise<number> {
  const mesh = await startJobMesh(lab, signal, { orchestrator: { lease: `${LEASE_S}s` } });
  await startLeader(mesh, onHost('first', ownProgram('orchestrator')));
  await startWorker(mesh);
  const starts = new Starts(lab, signal);
  await applyProbes(mesh, starts, { everyMs: 100, phaseMs: 0 });
  const gapsMs: number[] = [];
  for (let fault = 0; fault < FAULTS; fault++) {
    lab.start(onHost(`standby-${fault}`, ownProgram('orchestrator')), mesh.env);
    // The first gives the standby time to start. Just after a renewal is the worst moment to lose a leader.
    await nextRenewal(mesh);
    const leader = await nextRenewal(mesh);
    const signalledMs = Date.now();
    if (signal === 'SIGSTOP') process.kill(leader, signal);
    else await lab.stop(leader, signal);
    // Only the standby can have ticked a slot after this.
    const goneMs = Date.now();
    const next = await lab.waitFor('the next run', () =>
      Promise.resolve(starts.read().find(({ slotMs }) => slotMs > goneMs)),
    );
    gapsMs.push(next.startMs - signalledMs);
    await lab.stop(leader, 'SIGKILL');
  }
  return Math.max(...gapsMs) / 1000;
}

/** Resolves with the holder's pid. */
async function nextRenewal({ lab, store }: JobMesh): Promise<number> {
  const subject = stateSubject('lease', ONLY);
  const before = await store.get('state', subject);
  const renewer = async (): Promise<number | false | undefined> => {
    const now = await store.get('state', subject);
    return now && now.seq !== before?.seq && (JSON.parse(now.data) as RecordOf<'lease'>).holder?.pid;
  };
  return lab.waitFor('the lease to be renewed', renewer, 25);
}
