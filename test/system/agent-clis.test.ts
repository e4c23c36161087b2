import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { readProcess } from '@agent-cpr/proc';
import { describe, expect, test } from 'vitest';
import { write } from '../support/scratch.ts';
import { realCli } from './support/agent-clis.ts';

const timeout = 180_000;

describe.for([
  ['claude', 'Bash'],
  ['opencode', 'bash'],
  ['pi', 'bash'],
] as const)('the real %s', { timeout }, ([agent, shell]) => {
  test('follows a skill, calls a tool, answers with tokens and cost, and leaves no process', async (context) => {
    const input = { command: 'setsid sleep 600 >/dev/null 2>&1 & echo $! > pid', description: 'Start a sleeper' };
    const cli = await realCli(context, agent, ({ toolResults }) =>
      toolResults ? { text: 'No 401 or rate limit today.' } : { tool: shell, input },
    );
    write(join(cli.home, '.hermes/skills/ops/brief/SKILL.md'), 'Count the herons.');
    const result = await cli.ask({ prompt: '--help me', skills: ['brief'], toolsets: ['terminal'] });
    expect(result).toEqual({
      outcome: 'ok',
      answer: 'No 401 or rate limit today.',
      exitCode: 0,
      tokens: { input: 2000, output: 200 },
      costUsd: expect.closeTo(0.009, 6),
    });
    expect(cli.requests[0].text).toMatch(/Count the herons.*--help me/);
    expect(cli.requests[0].tools).toEqual([shell]);
    expect(cli.output.join('')).toContain(`[${shell}]`);
    expect(readProcess(Number(readFileSync(join(cli.cwd, 'pid'), 'utf8')))?.condition ?? 'zombie').toBe('zombie');
  });

  test.for([
    [401, 'auth'],
    [429, 'rate_limit'],
  ] as const)('reports a %i as %s without using up its retries', async ([status, failure], context) => {
    const cli = await realCli(context, agent, () => ({ status }));
    expect(await cli.ask()).toMatchObject({ outcome: 'failed', failure, answer: '', costUsd: null });
    expect(cli.requests.length).toBeLessThan(10);
  });

  test('is stopped while its model hangs', async (context) => {
    const stop = new AbortController();
    const cli = await realCli(context, agent, () => (stop.abort(), 'hang'));
    expect(await cli.ask({ signal: stop.signal })).toMatchObject({ outcome: 'cancelled', answer: '', costUsd: null });
  });

  test('is stopped at its budget when it loops', async (context) => {
    const cli = await realCli(context, agent, () => ({
      tool: shell,
      input: { command: 'sleep 0.3', description: 'Wait' },
    }));
    const result = await cli.ask({ budgetUsd: 0.005 });
    expect(result).toMatchObject({ outcome: 'failed', reason: expect.stringContaining('budget') });
    expect(result.costUsd).toBeGreaterThan(0.005);
  });
});

test('opencode does not sit out a retry-after of an hour', { timeout }, async (context) => {
  const cli = await realCli(context, 'opencode', () => ({
    status: 429,
    message: 'Later.',
    headers: { 'retry-after': '3600' },
  }));
  expect(await cli.ask()).toMatchObject({ outcome: 'failed', failure: 'rate_limit' });
});

test.for(['claude', 'opencode'] as const)(
  'a command that %s denies fails the run',
  { timeout },
  async (agent, context) => {
    const tool = agent === 'claude' ? 'Bash' : 'bash';
    const cli = await realCli(context, agent, ({ toolResults }) =>
      toolResults ? { text: 'All done.' } : { tool, input: { command: 'touch made', description: 'Make a file' } },
    );
    write(join(cli.home, '.claude/settings.json'), '{"permissions": {"deny": ["Bash(touch:*)"]}}');
    const result = await cli.ask({ env: { OPENCODE_PERMISSION: '{"bash": "ask"}' } });
    expect(result).toMatchObject({ outcome: 'failed', answer: '', reason: expect.stringContaining('denied') });
    expect(existsSync(join(cli.cwd, 'made'))).toBe(false);
  },
);
