import { GATEWAY_STATES, MeshError, type SessionSummary } from '@agent-cpr/protocol';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { findCulprit } from '../../packages/client/src/ladder/culprit.ts';
import { decide } from '../../packages/client/src/ladder/decide.ts';
import { describe } from '../../packages/client/src/ladder/describe.ts';
import { learn, type Answer } from '../../packages/client/src/ladder/learn.ts';
import type { Knowledge, Move, Sighting } from '../../packages/client/src/ladder/types.ts';
import { ROUTES } from '../../packages/client/src/routes.ts';
import { statusOf } from './responder.ts';

const HANDS_OFF = ['disk_full', 'token_revoked', 'repair_under_way', 'starting', 'draining'];
const CODES = [...HANDS_OFF, 'budget_spent', 'model_failing', 'config_changed', 'platform_down', 'unit_restarting'];
const CRASH = ['2026-01-01 10:00:00,000 ERROR gateway: crashed', 'ValueError: cannot load session s_1'];
const START: Knowledge = {
  agent: 'rune',
  confirm: true,
  waitMaxMs: 3000,
  waitedMs: 0,
  routes: ['nats'],
  givenUp: [],
  isReached: false,
};

const finding = (code: string) => ({ code, severity: 'warning' as const, message: code });
const session = (id: string, ...problems: SessionSummary['problems']) => ({
  id,
  problems,
  evidence: [],
  source: null,
  messages: 1,
  last_active: null,
});
const seeing = (state: Sighting['state'], ...codes: string[]) => ({
  state,
  findings: codes.map(finding),
  heldUntil: null,
  isForeign: false,
});

/** How the world answers one request, whichever it is. */
const turn = fc.record({
  kind: fc.constantFrom(...Array(6).fill('result'), 'error', 'error', 'no_reply', 'foreign'),
  state: fc.constantFrom(...GATEWAY_STATES, 'dead', 'dead', 'dead', 'dead'),
  codes: fc.oneof(fc.constant([]), fc.subarray(CODES, { maxLength: 2 })),
  held: fc.constantFrom(...Array(8).fill(null), '2026-01-01T00:00:00Z'),
});
const climbs = fc
  .record({
    confirm: fc.boolean(),
    namedSession: fc.constantFrom(undefined, undefined, 'named'),
    routes: fc.subarray([...ROUTES], { minLength: 1 }),
    turns: fc.array(turn, { minLength: 40, maxLength: 40 }),
  })
  .map(({ turns, ...goal }) => {
    let known: Knowledge = { ...START, ...goal };
    const history: { known: Knowledge; move: Move }[] = [];
    for (const { kind, state, codes, held } of turns) {
      const move = decide(known);
      history.push({ known, move });
      if (move.do === 'end') break;
      const result = {
        ...statusOf(state, codes.map(finding)),
        held_until: held,
        lines: CRASH,
        sessions: [session('s_1', 'in_recent_errors'), session('old', 'corrupt')],
      };
      const answer = {
        kind,
        result,
        error: new MeshError('failed', 'No.', { log: CRASH }),
        ok: true,
        reply: {},
      } as Answer;
      known =
        move.do === 'wait'
          ? { ...known, waitedMs: known.waitedMs + 1000, seen: undefined }
          : learn(known, move, answer);
    }
    return history;
  });

test('whatever the answers, it ends, repairs only what may be repaired, and calls only a fresh "running" well', () => {
  const met = new Set<string>();
  fc.assert(
    fc.property(climbs, (history) => {
      expect(history.at(-1)!.move.do).toBe('end');
      for (const { known, move } of history) {
        met.add(move.do === 'end' ? move.verdict : move.do === 'kill-session' ? move.session : move.do);
        const seen = known.seen as Sighting;
        if (move.do === 'end' && ['healthy', 'recovered'].includes(move.verdict)) expect(seen.state).toBe('running');
        if (move.do === 'end') expect(move.verdict === 'unreachable').toBe(known.routes.length === 0);
        if (move.do !== 'restart-gateway' && move.do !== 'kill-session') continue;
        const codes = seen.findings.map(({ code }) => code);
        const earlier = move.do === 'kill-session' ? known.kill : known.restart;
        expect([known.confirm, seen.heldUntil, earlier?.outcome ?? 'lost']).toEqual([true, null, 'lost']);
        expect(codes.filter((code) => HANDS_OFF.includes(code))).toEqual([]);
        expect(seen.state).not.toBe('stopped');
        if (move.do === 'kill-session' && move.session === known.namedSession) continue;
        expect(['dead', 'unresponsive']).toContain(seen.state);
        if (move.do === 'kill-session')
          expect([move.session, known.namedSession, codes.includes('model_failing')]).toEqual([
            's_1',
            undefined,
            false,
          ]);
        else if (!earlier) expect(codes).not.toContain('budget_spent');
      }
    }),
    { numRuns: 2000 },
  );
  expect([...met]).toEqual(
    expect.arrayContaining(['s_1', 'named', 'restart-gateway', 'wait', 'recovered', 'unreachable']),
  );
});

const failedStart = { outcome: 'failed', error: { code: 'failed', message: 'It exited.', log: ['boom'] } } as const;
const forbidden = { outcome: 'failed', error: { code: 'forbidden', message: 'No.' } } as const;

test.for<[string, Partial<Knowledge>, object]>([
  ['a deaf gateway is restarted', { seen: seeing('unresponsive') }, { do: 'restart-gateway' }],
  [
    'a platform that is down is for a person',
    { seen: seeing('degraded', 'platform_down') },
    { verdict: 'needs_person' },
  ],
  ['a starting gateway is left alone', { seen: seeing('degraded', 'starting') }, { verdict: 'left_alone' }],
  ['systemd gets to restart it first', { seen: seeing('dead', 'unit_restarting') }, { do: 'wait' }],
  ['a spent budget leads to the log', { seen: seeing('dead', 'budget_spent') }, { do: 'logs' }],
  [
    'a service is not asked for sessions, and a spent budget comes with the way past it',
    { seen: { ...seeing('dead', 'budget_spent'), isService: true }, log: CRASH },
    { verdict: 'needs_person', nextStep: expect.stringContaining('cpr restart-gateway rune --confirm --force') },
  ],
  ['a forbidden restart blames no session', { seen: seeing('dead'), restart: forbidden }, { verdict: 'needs_person' }],
  [
    'a named session goes from a running gateway',
    { seen: seeing('running'), namedSession: 's' },
    { do: 'kill-session', session: 's' },
  ],
  [
    'a failed start after a change points at rollback-config',
    {
      seen: seeing('dead', 'config_changed'),
      restart: failedStart,
      log: ['boom'],
      sessions: [session('old', 'corrupt')],
    },
    { verdict: 'needs_person', nextStep: 'cpr rollback-config rune --confirm' },
  ],
])('%s', ([, known, move]) => {
  expect(decide({ ...START, isReached: true, ...known })).toMatchObject(move);
});

test.for<[string, string[], string | undefined]>([
  ['the fatal error names it', CRASH, 's_1'],
  ['it is named as a field', ['ERROR failed: session=s_1.'], 's_1'],
  ['the error names two', [...CRASH, 'while merging s_2'], undefined],
  ['its id is part of another word', ['ERROR cannot load s_10'], undefined],
  ['a later error names none', [...CRASH, 'ERROR port in use'], undefined],
  ['the error came before the last start', [...CRASH, 'INFO Starting Hermes Gateway...'], undefined],
  ['only a calm line names it', ['ERROR boom', '2026-01-01 10:00:01,000 INFO saved s_1'], undefined],
  ['the daemon found it in no recent error', ['ERROR cannot load s_big'], undefined],
])('whether a session is the cause when %s', ([, log, culprit]) => {
  const sessions = [
    session('s_1', 'in_recent_errors'),
    session('s_2', 'in_recent_errors'),
    session('s_big', 'oversized'),
  ];
  expect(findCulprit(log, sessions)?.session).toBe(culprit);
});

test('once a lost repair is settled by another route, the next step is to check NATS, not to retry', () => {
  const lost: Answer = { kind: 'no_reply', error: { code: 'timeout', message: 'No reply.', next_step: 'Retry.' } };
  const known = learn({ ...START, routes: ['nats', 'ssh'] }, { do: 'restart-gateway', why: '' }, lost);
  expect(decide({ ...known, isReached: true, seen: seeing('running') })).toMatchObject({
    verdict: 'recovered',
    nextStep: 'cpr ping rune --via nats',
  });
});

test('the log that is shown keeps the error above a long stack trace', () => {
  const frames = Array(12).fill('    at onError (/srv/bot.js:3:9)');
  const log = ['listening', 'TypeError: boom', ...frames, 'Node.js v22.1.0'];
  const { evidence } = describe('restart-gateway', { kind: 'error', error: new MeshError('failed', 'No.', { log }) });
  expect(evidence).toEqual(['TypeError: boom', frames[0], '...', frames[0], frames[0], 'Node.js v22.1.0']);
});

test.for([
  ['marks it', { message: 'No good.', blocks_restart: true }, 'end'],
  ['is older, and only says so', { message: 'No good. A restart would be refused.' }, 'end'],
  ['does neither', { message: 'No good.' }, 'restart-gateway'],
] as const)('whether a config fault stops the ladder when the daemon %s', ([, fault, move]) => {
  const result = { ...statusOf('dead'), findings: [{ ...finding('config_invalid'), ...fault }] };
  const known = learn({ ...START, isReached: true }, { do: 'status' }, { kind: 'result', result } as Answer);
  expect(decide(known).do).toBe(move);
});
