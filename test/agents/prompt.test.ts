import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { availableAgents, checkAgent, traitsOf } from '@agent-cpr/agents';
import { AGENT_NAMES } from '@agent-cpr/protocol';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { lineSplitter } from '../../packages/agents/src/events.ts';
import { write } from '../support/scratch.ts';
import { standIn } from './support.ts';

const claudeResult = (more = {}) => ({
  type: 'result',
  subtype: 'success',
  is_error: false,
  result: 'Said.',
  total_cost_usd: 0.25,
  usage: { input_tokens: 7, cache_read_input_tokens: 3, output_tokens: 2 },
  ...more,
});
const claudeRetry = (error_status: number, attempt: number, retry_delay_ms: number) => ({
  type: 'system',
  subtype: 'api_retry',
  ...{ error_status, attempt, retry_delay_ms },
});
const opencodeStep = (reason: string, cost = 0.25) => ({
  type: 'step_finish',
  part: { reason, cost, tokens: { input: 7, output: 1, reasoning: 1, cache: { read: 3 } } },
});
const opencodeText = { type: 'text', part: { text: 'Said.' } };
const piTurn = (more = {}) => ({
  type: 'turn_end',
  message: {
    content: [{ type: 'text', text: 'Said.' }],
    stopReason: 'stop',
    usage: { input: 7, cacheRead: 3, output: 2, cost: { total: 0.25 } },
    ...more,
  },
});
const HANG = 'exec sleep 600';

test.for([
  ['claude', [null, 7, claudeRetry(401, 1, 500), claudeResult()]],
  ['opencode', [opencodeText, opencodeStep('stop')]],
  ['pi', [piTurn({ stopReason: 'error', errorMessage: '500', usage: {} }), piTurn()]],
] as const)('%s takes its prompt on stdin, and gives its answer, tokens and cost', async ([agent, events]) => {
  const cli = standIn(agent, [...events]);
  const tokens = { input: 10, output: 2 };
  expect(await cli.ask()).toEqual({ outcome: 'ok', answer: 'Said.', exitCode: 0, costUsd: 0.25, tokens });
  expect(cli.read('input')).toBe('Say it.');
  expect(cli.read('args')).not.toContain('Say it.');
});

test.for([
  ['claude', 'an error flag', 'auth', [claudeResult({ is_error: true, result: 'Not logged in' })], ''],
  ['claude', 'an unknown model', 'setup', [claudeResult({ is_error: true, api_error_status: 404 })], 'exit 1'],
  ['claude', 'a denial', 'setup', [claudeResult({ permission_denials: [{ tool_name: 'Bash' }] })], ''],
  ['claude', 'no result', 'crash', [], ''],
  ['claude', 'a death after its result', 'crash', [claudeResult()], 'kill -KILL $$'],
  ['claude', 'a second 401', 'auth', [claudeRetry(401, 2, 1000)], HANG],
  ['claude', 'a long wait', 'rate_limit', [claudeRetry(429, 1, 6000), claudeRetry(429, 2, 6000)], HANG],
  ['opencode', 'an error', 'auth', [{ type: 'error', error: { data: { statusCode: 401 } } }], 'exit 1'],
  ['opencode', 'an end in mid-work', 'crash', [opencodeText, opencodeStep('tool-calls')], ''],
  ['pi', 'an error with exit 0', 'auth', [piTurn({ stopReason: 'error', errorMessage: '401 no' })], ''],
  ['pi', 'a long wait', 'rate_limit', [{ type: 'auto_retry_start', delayMs: 60_000, errorMessage: '429' }], HANG],
  ['pi', 'a spent key', 'rate_limit', [piTurn({ stopReason: 'error', errorMessage: '403 Key limit exceeded' })], ''],
  ['pi', 'a forbidden key', 'auth', [piTurn({ stopReason: 'error', errorMessage: '403 Not for you' })], ''],
  ['pi', 'no key', 'auth', [], 'echo No API key found >&2; exit 1'],
] as const)('%s: %s is a failure of the kind %s, with no answer', async ([agent, , failure, events, script]) => {
  const cli = standIn(agent, [...events], script);
  expect(await cli.ask()).toMatchObject({ outcome: 'failed', failure, answer: '', reason: expect.any(String) });
  expect(cli.processes()).toEqual([]);
});

test('a model without prices has an unknown cost', async () => {
  const result = await standIn('opencode', [opencodeText, opencodeStep('stop', 0)]).ask();
  expect(result).toMatchObject({ outcome: 'ok', costUsd: null, tokens: { input: 10 } });
});

test('a run is stopped past its budget, but an answer that is complete is kept', async () => {
  const looping = await standIn('opencode', [opencodeStep('tool-calls')], HANG).ask({ budgetUsd: 0.1 });
  expect(looping).toMatchObject({ outcome: 'failed', costUsd: 0.25, reason: expect.stringContaining('budget') });
  expect(await standIn('pi', [piTurn()]).ask({ budgetUsd: 0.1 })).toMatchObject({ answer: 'Said.' });
});

test('a time-out and a cancel are told apart', async () => {
  const [cli, stop] = [standIn('claude', [], HANG), new AbortController()];
  expect(await cli.ask({ timeoutMs: 50 })).toMatchObject({ outcome: 'timeout', failure: 'timeout', costUsd: null });
  expect(await cli.ask({ signal: stop.signal, onStarted: () => stop.abort() })).toMatchObject({ outcome: 'cancelled' });
});

test.for([
  ['cat; echo " $CPR_MODEL 401"', { outcome: 'ok', answer: 'Say it. m 401\n', costUsd: null }],
  ['echo half; echo HTTP 429 >&2; exit 4', { failure: 'rate_limit', answer: '', exitCode: 4 }],
  ['no-such-program', { failure: 'setup' }],
  ['true', { failure: 'crash', reason: expect.stringContaining('no answer') }],
  ['yes | head -c 5000000', { outcome: 'ok', answer: expect.stringMatching(/cut here.\]$/) }],
] as const)('the command `%s` is judged by its status and output', async ([command, result]) => {
  expect(await standIn({ command }).ask({ model: 'm' })).toMatchObject(result);
});

test("skills go before the prompt in order, and the CLI's own folder comes before the Hermes home", async () => {
  const cli = standIn('claude', [claudeResult()]);
  write(join(cli.home, '.claude/skills/One/SKILL.md'), '\uFEFFOwn first.\r\n');
  write(join(cli.hermes.home, 'skills/one/SKILL.md'), 'Shadowed.');
  write(join(cli.hermes.home, 'skills/ops/folder/skill.md'), '---\r\nname: "two"\r\n---\r\nSecond.');
  await cli.ask({ skills: ['two', 'one'] });
  expect(cli.read('input')).toMatch(/Second\..*\n\nOwn first\.\n\n---\n\nSay it\.$/s);
});

test.for([
  ['claude', { skills: ['absent'] }, 'no skill "absent"'],
  ['claude', { skills: ['../..'] }, 'no skill "../.."'],
  ['hermes', { skills: ['absent'] }, 'no skill "absent"'],
  ['hermes', { prompt: 'é'.repeat(70_000) }, '127 KiB'],
  ['hermes', { hermes: { home: '/no/home' } }, 'no Hermes home at /no/home'],
  ['claude', { toolsets: ['constructor'] }, 'Choose from terminal'],
  ['claude', { provider: 'openai' }, 'provider "openai"'],
  ['opencode', { provider: 'openai' }, 'Add model'],
  ['pi', { env: { PATH: '/nowhere' } }, 'Cannot find pi'],
  ['pi', { cwd: '/nowhere' }, '/nowhere does not exist'],
  ['pi', { agent: { command: 'pi' }, toolsets: ['web'] }, 'no toolsets'],
] as [(typeof AGENT_NAMES)[number], object, string][])(
  '$0 is refused before any spend: $2',
  async ([agent, more, words]) => {
    const cli = standIn(agent);
    expect(await checkAgent(cli.request())).toBeUndefined();
    const reason = await checkAgent(cli.request(more));
    expect(reason).toContain(words);
    expect(await cli.ask(more)).toEqual({ outcome: 'failed', failure: 'setup', answer: '', costUsd: 0, reason });
    expect(existsSync(join(cli.home, 'args'))).toBe(false);
  },
);

test('an agent that only a newer version knows is refused, with the remedy', async () => {
  expect(await standIn('newer' as never).ask()).toMatchObject({
    failure: 'setup',
    reason: expect.stringMatching(/does not know the agent newer.*Upgrade/),
  });
});

test('only the agents that are installed are available', () => {
  const { home, hermes } = standIn('pi');
  expect(availableAgents({ PATH: join(home, 'bin') }, { ...hermes, bin: '/nowhere' })).toEqual(['pi']);
});

test.for(AGENT_NAMES)("%s may have a provider's key, but none of the worker's own secrets", (agent) => {
  const names = ['ANTHROPIC_API_KEY', 'NATS_TOKEN', 'NATS_NKEY', 'CPR_HOME', 'TELEGRAM_BOT_TOKEN', 'PAGER_API_KEY'];
  expect(names.filter((name) => traitsOf(agent).variables.test(name))).toEqual(['ANTHROPIC_API_KEY']);
});

test('however text is cut into pieces, its lines come out whole, but for those over the limit', () => {
  fc.assert(
    fc.property(fc.array(fc.string({ unit: fc.constantFrom('a', 'b', '\n') })), (pieces) => {
      const lines: string[] = [];
      [...pieces, '\n'].forEach(lineSplitter((line) => lines.push(line), 4));
      expect(lines).toEqual(
        pieces
          .join('')
          .split('\n')
          .filter((line) => line && line.length <= 4),
      );
    }),
  );
});
