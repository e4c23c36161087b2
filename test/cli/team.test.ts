import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { ownProgram } from '@agent-cpr/proc';
import { expect, test } from 'vitest';
import { jobMesh } from '../support/jobs.ts';
import { account } from '../support/processes.ts';
import { eventually, freePort, write } from '../support/scratch.ts';

const STATE = { current_idx: 3, projects: ['alpha', 'beta'], use_claude: true, session: { builder_pid: process.pid } };

const TEAM = `jobs:
  hardening:
    schedule: every 300d
    team:
      projects: ~/projects
      push: none
      members:
        builder:
          agent:
            command: |
              echo mended > a.txt && git add a.txt && git -c user.name=b -c user.email=b@example.com commit -qm "Mend a"
              a2a send all "COMMIT: $(git rev-parse --short HEAD)" --from builder
              exec sleep 600
`;

function repository(path: string) {
  write(join(path, 'README'), 'A project.');
  const script = 'git init -qb main && git add . && git -c user.name=t -c user.email=t@example.com commit -qm Start';
  execFileSync('sh', ['-c', script], { cwd: path });
}

test('a team is imported, checked, watched, stopped and accounted for', async () => {
  const { user, call } = await jobMesh();
  for (const name of ['alpha', 'beta']) repository(join(user.home, 'projects', name));
  write(join(user.home, 'state.json'), JSON.stringify(STATE));
  write(join(user.home, 'team.yaml'), TEAM);
  const members = { builder: { agent: 'claude' as const, model: 'opus' } };
  const denied = { schedule: 'every 300d', team: { projects: '/srv', members, models: { deny: ['opus'] } } };
  await expect(call('apply', { jobs: { denied } })).rejects.toThrow('models.deny forbids');
  const statusNow = async () => (await call('team-status', {})).teams[0];

  expect((await user.cpr('cron', 'apply', 'team.yaml')).stdout).toMatch(/^ +projects: ~\/projects$/m);
  expect(await user.cpr('team', 'import', 'state.json')).toMatchObject({
    stdout: expect.stringContaining('hardening goes on with beta'),
    stderr: expect.stringContaining(`may still be at work: pid ${process.pid}`),
  });
  const { checks } = JSON.parse((await user.cpr('doctor', '--json')).stdout);
  const ofTeams = checks.filter(({ check }) => check === 'teams').map(({ status, message }) => `${status} ${message}`);
  expect(ofTeams.join('\n')).toMatch(/^ok hardening, bus: [^]*^warning .*can read its keys/m);

  await call('run', { job: 'hardening' });
  const following = user.start([...ownProgram('cpr'), 'team', 'logs', '--follow']);
  await following.printed('builder -> ');
  await eventually(async () => expect((await statusNow()).session).toMatchObject({ commits: 1, messages: 1 }));
  const { stdout } = await user.cpr('team', 'status');
  for (const line of [/scheduler +alive/, /project +beta \(2 of 2\)/, /builder +alive/, /1 message/, /commits +1 of 5/])
    expect(stdout).toMatch(line);

  expect((await user.cpr('team', 'stop', '--skip')).stdout).toMatch(/^Stopped [^]*starts a session on alpha/);
  expect((await following.ended).status).toBe(0);
  expect((await user.cpr('team', 'history')).stdout).toMatch(
    /beta .* 1 .*stopped +not pushed, but kept[^]*^beta +1 +1 /m,
  );
  expect(await user.cpr('team', 'logs', '--member', 'bilder')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('Did you mean builder?'),
  });

  await call('halt', {});
  expect(await user.cpr('team', 'status')).toMatchObject({ status: 1, stdout: expect.stringContaining('was halted') });
});

test('with no server, status says what that means, and a dry import prints a job to start from', async () => {
  const user = account({ NATS_URL: `nats://127.0.0.1:${await freePort()}` });
  write(join(user.home, 'state.json'), JSON.stringify(STATE));
  const [status, imported] = await Promise.all([
    user.cpr('team', 'status'),
    user.cpr('team', 'import', 'state.json', '--dry-run'),
  ]);
  expect(status).toMatchObject({ status: 3, stdout: expect.stringContaining('The scheduler does not answer') });
  expect(imported).toMatchObject({ status: 0, stdout: expect.stringMatching(/^jobs:\n {2}hardening:/) });
  expect(imported.stderr).toContain('would go on with beta');
});
