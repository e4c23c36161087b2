import { nextProject, type Job, type RunResult, type Team, type TeamSession } from '@agent-cpr/calls';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { reportDelivery, takeDelivery } from '../../services/orchestrator/src/rules/deliveries.ts';
import { markLost } from '../../services/orchestrator/src/rules/results.ts';
import { isRunning } from '../../services/orchestrator/src/rules/state.ts';
import { concernsOf } from '../../services/orchestrator/src/rules/team/concerns.ts';
import { followSession, placeRotation } from '../../services/orchestrator/src/rules/team/sessions.ts';
import { simulation } from './simulation.ts';

const member = (id: string, state: TeamSession['members'][0]['state']) => ({
  ...{ id, role: id, cli: 'claude', state, cost_usd: 0 },
});
const REFUSED = { cli_fault: { kind: 'auth', cli: 'claude', reason: '401.' }, uses_fallback: true } as const;

/** One team job that ticks every minute, and a worker that the test plays. */
function team(more: Partial<Team> = {}, job: Job = {}) {
  const spec = { projects: '~', members: { builder: { agent: 'claude' as const } }, ...more };
  const sim = simulation({ t: { schedule: 'every 1m', host: 'rune', deliver: ['phone'], team: spec, ...job } });
  const disk = { projects: ['beta', 'alpha', 'gamma'] };
  let [minutes, session] = [0, {} as TeamSession];
  const tick = () => sim.at((minutes += 1) * 60);
  const progress = (change: Partial<TeamSession>) =>
    sim.update('t', (draft) => {
      session = { ...session, ...change };
      followSession(draft, draft.state.runs.find(isRunning)!, { session, ...disk });
    });
  const begin = (change: Partial<TeamSession> = {}) => {
    tick();
    const order = sim.start('t')!.teamOrder!;
    session = {
      ...{ project: nextProject(disk.projects, order)!, phase: 'working', branch: 'cpr/hardening', target: 5 },
      ...{ working_since: new Date(sim.mesh.nowMs).toISOString(), uses_fallback: order.use_fallback },
      ...{ members: [member('builder', 'running'), member('reviewer', 'running')], messages: 1, commits: 0 },
      ...{ commit_lines: [], false_claims: [], deleted_files: [], notes: [], cost_usd: 0 },
      ...change,
    };
    if (change.end !== 'not_started') progress({});
    return { ...order, project: session.project };
  };
  const end = (change: Partial<TeamSession>, result: Partial<RunResult> = {}) => {
    session = { ...session, phase: 'ended', ...change };
    const outcome = change.end === 'not_started' ? 'failed' : 'ok';
    sim.end('t', { outcome, cost_usd: session.cost_usd, team: { session, ...disk }, ...result });
  };
  const play = (change: Partial<TeamSession>) => {
    const order = begin(change.end === 'not_started' ? change : {});
    end(change);
    return order;
  };
  const delivered = () => {
    const notes: string[] = [];
    sim.update('t', (draft) => {
      for (let due = takeDelivery(draft, 'rune'); due; due = takeDelivery(draft, 'rune')) {
        notes.push(due.delivery.note!);
        reportDelivery(draft, 'rune', { job: 't', run: due.run.id, target: 'phone', outcome: 'delivered' });
      }
    });
    return notes;
  };
  const raised = () => concernsOf('t', sim.states.get('t')!, sim.mesh.nowMs).map(({ code }) => code);
  const alerted = () => sim.alerts.map(({ title }) => title.replace('Team t: ', ''));
  return { sim, disk, tick, begin, progress, end, play, delivered, raised, alerted };
}

describe('the rotation', () => {
  test.for([
    ['target', 5, 'beta'],
    ['members_gone', 2, 'alpha'],
    ['members_gone', 0, 'beta'],
    ['time_limit', 1, 'beta'],
    ['spend_limit', 1, 'beta'],
    ['stopped', 0, 'alpha'],
    ['lost', 1, 'alpha'],
    ['not_started', 0, 'alpha'],
  ] as const)('after %s with %i commits on alpha, goes on with %s', ([end, commits, next]) => {
    const { play, begin } = team();
    expect([play({ end, commits }).project, begin().project]).toEqual(['alpha', next]);
  });

  test('stays on a project a bounded number of times, carrying its commits', () => {
    const { play } = team({ max_sessions: 2 });
    const orders = [1, 2, 3].map(() => play({ end: 'members_gone', commits: 2 }));
    expect(orders.map(({ project, commits }) => `${project} ${commits}`)).toEqual(['alpha 0', 'alpha 2', 'beta 0']);
  });

  test('gives every project its turn, in order, while others come and go', () => {
    const others = fc.uniqueArray(fc.constantFrom('a', 'Z', 'c d', 'é', 'm'));
    const ends = fc.constantFrom('target', 'members_gone', 'time_limit', 'lost', 'stopped');
    fc.assert(
      fc.property(fc.array(fc.tuple(others, ends, fc.nat(2)), { minLength: 30, maxLength: 40 }), (steps) => {
        const { play, disk } = team({ max_sessions: 2 });
        const visited = steps.map(([present, end, commits]) => {
          disk.projects = [...present, 'b', 'k', 'x'];
          return play({ end, commits }).project!;
        });
        const steady = visited.filter((name, at) => 'bkx'.includes(name) && name !== visited[at - 1]).join('');
        expect('bkx'.repeat(20).startsWith(steady) && steady.length >= 3).toBe(true);
      }),
      { numRuns: 25 },
    );
  });

  test('keeps a place that was set during a session', () => {
    const { sim, begin, progress, end } = team();
    begin();
    sim.update('t', (draft) => placeRotation(draft, { job: 't', project: 'gamma' }));
    progress({ commits: 1 });
    end({ end: 'target' });
    expect(begin().project).toBe('gamma');
  });

  test('tells a session what is left of the day, and starts none after that', () => {
    const { play, tick, delivered } = team({}, { budget: { usd_per_day: 5 } });
    const left = [3, 3].map((cost_usd) => play({ end: 'target', commits: 5, cost_usd }).budget_usd);
    tick();
    expect([left, delivered().at(-1)]).toEqual([[5, 2], expect.stringMatching(/^No session was started.*budget/)]);
  });

  test('counts a session once when its result comes after it was given up', () => {
    const { sim, begin, raised } = team();
    begin({ commits: 1 });
    sim.update('t', (draft) => markLost(draft, draft.state.runs.find(isRunning)!, 60_000));
    expect([raised(), sim.states.get('t')!.team!.totals, begin().project]).toEqual([['session_lost'], [], 'alpha']);
  });
});

test('every tick is reported, and so is the end of a session', () => {
  const { begin, tick, progress, end, delivered } = team();
  begin();
  progress({ commits: 2, cost_usd: 0.5 });
  tick();
  const work = { status: 'pushed', is_verified: false, where: 'origin cpr/hardening' } as const;
  const members = [member('builder', 'done')];
  end({
    end: 'target',
    commits: 5,
    commit_lines: ['abc Fix'],
    members,
    work,
    tests: { command: null, before: 'absent' },
  });
  expect(delivered()).toEqual([
    'A session on alpha has started, on cpr/hardening.\nbuilder (claude), reviewer (claude). Target: 5.',
    `The session on alpha reached its target.
5 of 5 commits, 1 message, $0.50 spent.
builder (claude): done.
  abc Fix
Pushed (unverified: it has no tests): origin cpr/hardening
Next: beta.`,
    `The session on alpha is running.
2 of 5 commits, 1 message, $0.50 spent.
builder (claude): running, reviewer (claude): running.`,
  ]);
});

test('the fallback is kept for its ticks, tried against again, and left when the first choice works', () => {
  const { begin, progress, end, alerted, raised } = team({ fallback: { agent: 'opencode', retry_after_ticks: 3 } });
  const used = Array.from({ length: 8 }, (_, tick) => {
    const order = begin(tick === 0 || tick === 3 ? REFUSED : {});
    if (tick === 1) expect(raised()).toEqual(['login_expired']);
    progress({ phase: 'checking', end: 'target' });
    end({ end: 'target', commits: 5 });
    return Number(order.use_fallback);
  });
  expect([used.join(''), alerted()]).toEqual(['01101100', ['login expired', 'Team t is back on its first choice']]);
});

describe('a person is told, once, of', () => {
  test('a bus still empty after 60 s', () => {
    const { sim, begin, alerted } = team();
    begin({ messages: 0 });
    const told = [119, 120, 130].map((seconds) => (sim.at(seconds), alerted().length));
    expect([told, alerted()]).toEqual([[0, 1, 1], ['bus empty']]);
  });

  test('a dead member, and then all dead with no commit', () => {
    const { begin, progress, end, alerted } = team();
    begin();
    for (const messages of [2, 3]) progress({ messages, members: [member('a', 'dead'), member('b', 'running')] });
    end({ end: 'members_gone', members: [member('a', 'dead'), member('b', 'dead')] }, { outcome: 'failed' });
    expect(alerted()).toEqual(['member dead', 'all dead']);
  });

  test('three ticks on a project with no progress', () => {
    const { begin, tick, progress, raised, alerted } = team();
    begin();
    const seen = [tick, tick, tick, tick, () => progress({ commits: 1 })].map((step) => (step(), raised().length));
    expect([seen, alerted()]).toEqual([[0, 0, 1, 1, 0], ['stalled']]);
  });

  test('no session for two ticks', () => {
    const { play, alerted } = team();
    const told = [1, 2, 3].map(() => (play({ end: 'not_started', working_since: undefined }), alerted().length));
    expect([told, alerted()]).toEqual([
      [1, 2, 2],
      ['not started', 'no session'],
    ]);
  });

  test('two barren sessions on a project', () => {
    const { play, disk, alerted, raised } = team();
    disk.projects = ['alpha'];
    for (let session = 0; session < 4; session += 1) play({ end: 'time_limit' });
    expect([alerted(), raised()]).toEqual([['barren'], ['barren']]);
  });

  test('work that was kept, and a commit that git lacks', () => {
    const { sim, play, alerted } = team();
    const work = { status: 'kept', is_verified: true, where: 'a mirror', fault: 'The remote refused it.' } as const;
    play({ end: 'target', commits: 5, work, false_claims: ['COMMIT: abc'] });
    expect(alerted()).toEqual(['false claim', 'work kept']);
    expect(sim.runs('t')[0].deliveries.map(({ severity }) => severity)).toEqual([undefined, 'critical']);
  });
});
