import type { Jobs } from '@agent-cpr/calls';
import type { WholeMesh } from './mesh.ts';
import { teamOf } from './team.ts';

const BY_HAND = 'every 300d';

/** `watch` runs by the clock. The load starts the others, so that it sees each one end. */
export async function applyJobs({ lab, client }: WholeMesh, watchEveryS: number): Promise<void> {
  const jobs: Jobs = {
    watch: { schedule: `every ${watchEveryS}s`, overlap: 'queue', script: 'df -h .', deliver: ['local'] },
    briefing: {
      ...{ schedule: BY_HAND, script: 'date', prompt: 'Say what has changed.', agent: { command: 'tail -c 400' } },
      ...{ context_from: ['watch'], deliver: ['phone'] },
    },
    // It fails every other time, so each run alerts or ends an alert.
    flaky: { schedule: BY_HAND, script: 'rm broken 2>/dev/null || { touch broken; exit 1; }' },
    harden: { schedule: BY_HAND, host: 'rune', team: await teamOf(lab), deliver: ['phone'] },
  };
  await client.cron.apply(jobs);
}

/** Starts a job, and waits until it has ended with that outcome and its output has been delivered. */
export async function runJob({ lab, client }: WholeMesh, job: string, outcome: string = 'ok'): Promise<void> {
  const started = await client.cron.run(job);
  const { run } = await client.cron.wait(job, started.run, { onOutput: () => undefined });
  if (run.outcome !== outcome) throw new Error(`A run of ${job} is ${run.outcome}: ${run.reason ?? ''}`);
  await lab.waitFor(`the delivery of ${job}`, async () => {
    const { delivery } = (await client.cron.output(job, { run: run.run })).run;
    return Object.values(delivery).every(({ status }) => status === 'delivered');
  });
}

/** As an agent makes a reminder: a job with a new name, which runs once and is removed. */
export async function runOneOff(mesh: WholeMesh, turn: number): Promise<void> {
  const job = `reminder-${turn}`;
  await mesh.client.cron.apply({ [job]: { schedule: BY_HAND, script: 'echo Water the plants.', deliver: ['local'] } });
  await runJob(mesh, job);
  await mesh.client.cron.remove(job);
}
