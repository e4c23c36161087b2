import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { chmodSync, existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { SessionView, TeamStatus } from '@agent-cpr/calls';
import { readProcess, shellQuote } from '@agent-cpr/proc';
import { expect, onTestFinished, type TestContext } from 'vitest';
import { stringify } from 'yaml';
import { jobMesh } from '../../support/jobs.ts';
import { needProgram } from '../../support/programs.ts';
import { receiver } from '../../support/receivers.ts';
import { eventually, scratch, write } from '../../support/scratch.ts';

type Settings = Record<string, unknown>;

export const PATIENT_MS = 240_000;

/** What members are made of. Each has its id in ME, and leaves word for the test in the folder STAGE. */
const VERBS = `set -e
say() { a2a send all "$1" --from "$ME"; }
hear() { until a2a recv --as "$ME" --wait 30 | grep -- "$1"; do a2a list >/dev/null || exit 1; done; }
fix() {
  echo "$1" >>"\${2:-fixes.txt}"; git add -A; git commit -qm "$1"
  say "COMMIT: $(git rev-parse --short HEAD) $1"
}
finish() { a2a status done --as "$ME"; }
hang() { trap '' TERM; setsid sleep 600 >/dev/null 2>&1 & echo "$$ $!" >"$STAGE/$ME.pids"; sleep 600; }
await() { until [ -e "$STAGE/$1" ]; do sleep 0.1; done; }
`;

/** An account on this machine, with an empty private home, until the test ends. Call it before `teamMesh`. */
export function otherUser(context: TestContext) {
  if (process.getuid!() !== 0 && !process.env.CI) context.skip('it needs root');
  const [useradd, userdel] = ['useradd', 'userdel'].map((program) => needProgram(context, program));
  const [name, home] = [`cpr-test-${randomBytes(4).toString('hex')}`, scratch()];
  execFileSync(useradd, ['--no-create-home', '--no-log-init', '--home-dir', home, '--shell', '/bin/sh', name]);
  // It is refused while the user has a process.
  onTestFinished(() => eventually(() => void execFileSync(userdel, [name], { stdio: 'pipe' })));
  const handOver = () => void execFileSync('chown', ['-R', `${name}:`, home]);
  handOver();
  return { name, home, handOver };
}

/** A mesh for a team job named `harden`, which reports to the target `chat`. Alerts go to `phone`. */
export async function teamMesh(context: TestContext, config: Settings = {}) {
  for (const program of ['git', 'make']) needProgram(context, program);
  const stage = scratch();
  chmodSync(stage, 0o777);
  const verbs = write(join(stage, 'verbs.sh'), `STAGE=${shellQuote(stage)}\n${VERBS}`);
  const [chat, phone] = await Promise.all([receiver(), receiver()]);
  const targets = { chat: { webhook: chat.origin }, phone: { webhook: phone.origin } };
  const mesh = await jobMesh({ config: { targets, alerts: ['phone'], ...config } });
  const { home, cpr } = mesh.user;

  const json = async (...args: string[]) => {
    const { stdout, stderr } = await cpr(...args, '--json');
    expect(stdout, stderr).not.toBe('');
    return JSON.parse(stdout);
  };
  const succeed = async (...args: string[]) => {
    const { status, stdout, stderr } = await cpr(...args);
    expect(status, stdout + stderr).toBe(0);
    return stdout;
  };
  /** A shell command that runs `script` as the member `id`, with the verbs above. */
  const acting = (id: string, script: string) => `(ME=${id}; . ${verbs}; ${script})`;
  /** Gives the command agents their parts for the sessions to come. */
  const cast = (parts: Record<string, string>) => {
    for (const [id, script] of Object.entries(parts)) write(join(stage, `${id}.sh`), acting(id, script));
  };
  const scripted = (id: string) => ({ agent: { command: `sh ${stage}/${id}.sh` } });

  let applied = { team: {}, job: {} };
  /** Unless `job` has a schedule, no session starts by itself. */
  const apply = (team: Settings = {}, job: Settings = {}) => {
    applied = { team, job };
    const members = { builder: scripted('builder'), reviewer: scripted('reviewer') };
    const harden = {
      ...{ schedule: 'every 300d', deliver: ['chat'], ...job },
      team: { projects: '~/my projects', members, target_commits: 1, ...team },
    };
    return succeed('cron', 'apply', write(join(home, 'jobs.yaml'), stringify({ jobs: { harden } })));
  };
  const status = async (): Promise<TeamStatus> => (await mesh.call('team-status', {})).teams[0];
  /** Oldest first. */
  const sessions = async (): Promise<SessionView[]> =>
    (await mesh.call('team-history', { job: 'harden' })).sessions.reverse();
  const start = async () => (await mesh.call('run', { job: 'harden' })).run;
  const ended = (run: string) =>
    eventually(async () => {
      const session = (await sessions()).find((one) => one.run === run);
      expect(session?.phase, JSON.stringify(session) + mesh.worker.output.stderr).toBe('ended');
      return session!;
    }, PATIENT_MS);
  /** The session of exactly one tick. A run that is started by hand does not count as one. */
  const tick = async () => {
    const { length } = await sessions();
    // A schedule that is worded anew starts afresh.
    await apply(applied.team, { ...applied.job, schedule: length % 2 ? 'in 1s' : 'every 1s', repeat: 1 });
    return ended(await eventually(async () => (await sessions())[length].run));
  };

  const textOf = ({ bodies }: typeof chat) => bodies().map((body) => Object.values(body).join('\n'));
  const told = (target: typeof chat) => (pattern: RegExp) =>
    eventually(() => expect(textOf(target), textOf(target).join('\n')).toContainEqual(expect.stringMatching(pattern)));
  /** The processes of the members that have called `hang`, and are still there. */
  const hanging = () =>
    readdirSync(stage)
      .filter((name) => name.endsWith('.pids'))
      .flatMap((name) => readFileSync(join(stage, name), 'utf8').match(/\d+/g) ?? [])
      .filter((pid) => (readProcess(Number(pid))?.condition ?? 'zombie') !== 'zombie');
  const hangs = (id: string) => eventually(() => expect(existsSync(join(stage, `${id}.pids`))).toBe(true), PATIENT_MS);

  return {
    ...{ mesh, home, stage, cpr, json, succeed, acting, cast, scripted, apply, status, sessions, start, tick, ended },
    ...{ hanging, hangs, reported: told(chat), alerted: told(phone), alerts: () => textOf(phone) },
    session: async () => ended(await start()),
  };
}

export type TeamMesh = Awaited<ReturnType<typeof teamMesh>>;
