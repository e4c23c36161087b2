import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { jobSubjects, type Job, type WorkerBeat } from '@agent-cpr/calls';
import { readProcess } from '@agent-cpr/proc';
import { expect } from 'vitest';
import { jobMesh } from '../support/jobs.ts';
import { account } from '../support/processes.ts';
import { eventually } from '../support/scratch.ts';

export const textOf = (path: string) => (existsSync(path) ? readFileSync(path, 'utf8') : '');
export const isRunning = (pid: number) => (readProcess(pid)?.condition ?? 'zombie') !== 'zombie';

/** A mesh whose runs end with the test, and whose jobs start only by hand. */
export async function workerMesh({ config = {}, settings = {}, passEnv = [] as string[], user = account() } = {}) {
  const worker = { ...settings, pass_env: ['CPR_TEST_ACCOUNT', ...passEnv] };
  const mesh = await jobMesh({ user, config: { ...config, worker } });
  const beats: WorkerBeat[] = [];
  mesh.connection.subscribe(jobSubjects.worker('rune'), { callback: (_, message) => void beats.push(message.json()) });
  const define = (name: string, job: Job) => mesh.apply({ [name]: { schedule: 'every 30d', ...job } });
  let count = 0;
  const once = async (job: Job, name = `job${count++}`) => {
    await define(name, job);
    return mesh.runNow(name);
  };
  /** Starts a job that runs `before`, and then waits until it is released. */
  const hold = async (name: string, job: Job = {}, before = ':') => {
    const path = (kind: string) => join(user.home, `${name}.${kind}`);
    const script = `${before}; echo $$ >> ${path('pid')}; until [ -e ${path('go')} ]; do sleep 0.05; done; echo done`;
    await define(name, { script, ...job });
    const { run } = await mesh.call('run', { job: name });
    const starts = () => textOf(path('pid')).split('\n').filter(Boolean).map(Number);
    const started = () => eventually(() => (expect(starts()).not.toEqual([]), starts()[0]));
    return { run, starts, started, go: path('go') };
  };
  const becomes = (job: string, expected: object) =>
    eventually(async () => expect((await mesh.runsOf(job))[0]).toMatchObject(expected));
  return { ...mesh, beats, define, once, hold, becomes, stateDir: join(user.env.CPR_HOME, 'state') };
}
