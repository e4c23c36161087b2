import { jobFaults, readRotationState, starterJob } from '@agent-cpr/jobs';
import { MeshError } from '@agent-cpr/protocol';
import fc from 'fast-check';
import { expect, test } from 'vitest';

const STATE = {
  current_idx: 4,
  projects: ['alpha', 'beta', 'gamma'],
  use_claude: false,
  session: { project_name: 'beta', project_path: '/srv/my code/beta', test_cmd: 'npm test', builder_pid: 4194401 },
};
const TEXT = JSON.stringify(STATE, null, 1);
const read = (state) => readRotationState('state.json', typeof state === 'string' ? state : JSON.stringify(state));

test('the index counts round the list, and use_claude false means the fallback', () => {
  expect(read(STATE)).toEqual({
    project: 'beta',
    projects: STATE.projects,
    use_fallback: true,
    session: { project: 'beta', path: '/srv/my code/beta', test: 'npm test', pids: [4194401] },
    warnings: [],
  });
});

test.each([
  ['a code fence', `Here it is:\n\`\`\`json\n${TEXT}\n\`\`\``],
  ['a trailing comma', TEXT.replace('"gamma"', '"gamma",')],
  ["Python's spelling", TEXT.replaceAll('"', "'").replace('false', 'False')],
  ['a missing end', TEXT.slice(0, -4) + '\n'],
])('a file with %s is read in full, with a warning', (_, text) => {
  expect(read(text)).toEqual({ ...read(STATE), warnings: [expect.stringContaining('not sound JSON')] });
});

test.each([
  [{ ...STATE, current_idx: undefined }, 'beta', /point at no project, so beta/],
  [{ projects: STATE.projects, use_claude: true, session: null }, 'alpha', /so alpha is taken/],
  [{ ...STATE, current_idx: '2' }, 'gamma', /session is on beta/],
  [{ ...STATE, projects: ['/x/zed/', { name: 'beta' }], current_idx: -1 }, 'beta', /not in order/],
  [{ use_claude: 'true' }, null, /place stays/],
  [{ ...STATE, use_claude: undefined }, 'beta', /no use_claude/],
])('what is missing or odd is named (%#)', (state, project, warning) => {
  expect(read(state)).toMatchObject({ project, warnings: [expect.stringMatching(warning)] });
});

test.each(['', '[]', '{"jobs": []}', ' '.repeat(2 ** 20 + 1)])('a file that says nothing is refused (%#)', (text) => {
  expect(() => read(text)).toThrow(MeshError);
});

test('a file that is cut anywhere never gives another project without saying that it is a guess', () => {
  fc.assert(
    fc.property(fc.nat(TEXT.length), (length) => {
      let state;
      try {
        state = read(TEXT.slice(0, length));
      } catch (error) {
        expect(error).toBeInstanceOf(MeshError);
        return;
      }
      if (state.project !== 'beta') expect(state.warnings.join()).toMatch('point at no project');
    }),
  );
});

test('the job to start from is valid, and has the folder and the test command', () => {
  const job = starterJob(read(STATE));
  expect(jobFaults(job)).toEqual([]);
  expect(job.team).toMatchObject({ projects: '/srv/my code', overrides: { beta: { test: 'npm test' } } });
});
