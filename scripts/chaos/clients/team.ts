import { join } from 'node:path';
import type { SessionView } from '@agent-cpr/calls';
import { TEAM } from '../settings.ts';
import { hermesHomeOf } from '../world/set-up.ts';
import type { World } from '../world/world.ts';
import { everySeconds } from './jobs.ts';
import type { Owner, Workload } from './owner.ts';

const SESSIONS_READ = 200;

/** A scripted builder and reviewer, who talk on the bus and push one commit in each session. */
export async function team(owner: Owner, { witness, hosts }: World): Promise<Workload> {
  const { client, told } = owner;
  const host = hosts[TEAM.host];
  await witness.makeProject(join(host.home, 'projects/app'));
  const members = {
    builder: { agent: { command: witness.builderScript(hermesHomeOf(host)) } },
    reviewer: { agent: { command: 'a2a recv --as reviewer --wait 20' } },
  };
  const job = {
    schedule: everySeconds(TEAM.everySeconds),
    host: TEAM.host,
    team: { projects: '~/projects', members, target_commits: 1, last_look: '2s' },
  };
  const sessions = new Map<string, SessionView>();
  const readSessions = async (): Promise<SessionView[]> => {
    const history = await client.team.history(TEAM.job, { limit: SESSIONS_READ });
    for (const session of history.sessions) sessions.set(session.run, session);
    told.sessions = [...sessions.values()];
    return history.sessions;
  };
  return {
    prepare: () => client.cron.apply({ [TEAM.job]: job }),
    steps: [
      [20_000, readSessions],
      [20_000, () => client.team.logs(TEAM.job, { onText: (text) => owner.hear('log', text) })],
    ],
    proofs: {
      async team() {
        const latest = (await readSessions()).find(({ phase }) => phase === 'ended');
        if (!latest) await client.cron.run(TEAM.job, { id: 'first-session' });
        if (latest?.work?.status !== 'pushed') throw new Error(`Its last session was ${JSON.stringify(latest)}.`);
      },
    },
    readBack: readSessions,
  };
}
