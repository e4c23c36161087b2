import { expect, test } from 'vitest';
import { readParams } from '../../services/orchestrator/src/calls/params.ts';

const team = { projects: '/p', members: {} };

test.each([
  [{ schedule: 'x'.repeat(201) }, 'jobs.a.schedule: must have at most 200 characters'],
  [{ script: '' }, 'jobs.a.script: must have at least 1 character'],
  [{ retries: 11 }, 'jobs.a.retries: must be at most 10'],
  [{ team: { ...team, max_usd: 0 } }, 'jobs.a.team.max_usd: must be more than 0'],
  [{ team: { ...team, members: { 'b c': { agent: 'pi' } } } }, 'jobs.a.team.members.b c: must be a name'],
])('a call that breaks a limit is told which (%#)', (job, fault) =>
  expect(() => readParams('apply', Buffer.from(JSON.stringify({ jobs: { a: job } })))).toThrow(fault),
);
