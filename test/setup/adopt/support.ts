import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { write } from '../../support/scratch.ts';

export const MINUTE_MS = 60_000;
export const fromNow = (ms: number) => new Date(Math.floor(Date.now() / 1000) * 1000 + ms).toISOString();

/** A job as Hermes 0.17 stores it. Its script adds the slot that it ran for to a file of the job's name. */
export const hermesJob = (name: string, more: object = {}) => ({
  id: Buffer.from(name.padEnd(6, '_')).toString('hex').slice(-12),
  name,
  prompt: '',
  script: 'note.sh',
  no_agent: true,
  schedule: { kind: 'interval', minutes: 60, display: 'every 60m' },
  repeat: { times: null, completed: 3 },
  enabled: true,
  state: 'scheduled',
  paused_at: null,
  paused_reason: null,
  next_run_at: fromNow(20 * MINUTE_MS),
  deliver: 'local',
  ...more,
});

export const jobsText = (jobs: object[]) => JSON.stringify({ jobs, updated_at: '2026-01-01T00:00:00+01:00' }, null, 2);

export function hermesCron(home: string, jobs: object[]) {
  write(join(home, 'config.yaml'), 'timezone: Europe/Berlin\n');
  write(join(home, 'scripts/note.sh'), `echo "$CPR_SLOT" >>'${home}'/"$CPR_JOB.ran"\n`);
  const file = write(join(home, 'cron/jobs.json'), jobsText(jobs));
  const text = () => readFileSync(file, 'utf8');
  const job = (name: string) => JSON.parse(text()).jobs.find((one: { name: string }) => one.name === name);
  const slotsOf = (name: string) => {
    const log = join(home, `${name}.ran`);
    return existsSync(log) ? readFileSync(log, 'utf8').trim().split('\n') : [];
  };
  return { home, file, original: text(), text, job, slotsOf };
}
