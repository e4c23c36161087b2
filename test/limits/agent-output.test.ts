import { parseJson } from '@agent-cpr/protocol';
import { expect, test } from 'vitest';
import { adapterOf } from '../../packages/agents/src/adapters/index.ts';
import { LINE_CHARS_MAX } from '../../packages/agents/src/events.ts';
import { judge } from '../../packages/agents/src/verdict.ts';
import { standIn } from '../agents/support.ts';
import { expectClear } from '../support/generated.ts';
import { write } from '../support/scratch.ts';
import { allInputs, feed, someInputs } from './inputs.ts';

const EVENTS = {
  claude: [
    { type: 'result', result: 'Done.', total_cost_usd: 1, usage: { input_tokens: 1, cache_read_input_tokens: 1 } },
    {
      type: 'result',
      subtype: 'error',
      errors: ['No.'],
      api_error_status: 401,
      permission_denials: [{ tool_name: 'a' }],
    },
    { type: 'assistant', message: { content: [{ type: 'text', text: 'Hm.' }] } },
  ],
  opencode: [
    { type: 'step_finish', part: { reason: 'stop', cost: 1, tokens: { input: 1, cache: { read: 1 } } } },
    { type: 'error', error: { name: 'APIError', data: { message: 'No.', statusCode: 429 } } },
  ],
  pi: [
    {
      type: 'turn_end',
      message: { stopReason: 'stop', content: [{ text: 'Done.' }], usage: { input: 1, cost: { total: 1 } } },
    },
  ],
};
const AGENTS = ['claude', 'opencode', 'pi'] as const;

test.each(AGENTS)('any event of %s leaves a verdict with a short reason and sums that can be stored', async (name) => {
  const { adapter } = adapterOf(name);
  await feed(allInputs(EVENTS[name], 200), async (bytes) => {
    const report = { answer: '', finished: false, stdout: '', stderr: '' };
    const launch = await adapter.launch({ prompt: '' } as never, { report, show() {}, giveUp() {}, recovered() {} });
    for (const event of [parseJson(String(bytes)), parseJson(String(bytes))]) launch.onEvent!(event);
    const result = judge({
      name,
      hints: adapter,
      tree: { ending: 'exited', exitCode: 0 } as never,
      report,
      gaveUp: undefined,
    });
    if (result.outcome !== 'ok') expectClear(result.reason!);
    for (const sum of [result.costUsd, result.tokens?.input]) expect(sum ?? 0).toBeLessThan(Number.MAX_SAFE_INTEGER);
  });
});

test.each(AGENTS)('a run of %s outlasts generated output, and a line over the limit', async (name) => {
  const cli = standIn(name, [], 'cat events >&2');
  const lines = [...someInputs(EVENTS[name], 100), Buffer.alloc(LINE_CHARS_MAX + 1, 'x')];
  write(`${cli.home}/events`, Buffer.concat(lines.flatMap((line) => [line, Buffer.from('\n')])));
  const { outcome, exitCode, reason } = await cli.ask();
  expect({ outcome, exitCode }).toEqual({ outcome: expect.stringMatching(/^(ok|failed)$/), exitCode: 0 });
  expectClear(reason ?? 'none');
});
