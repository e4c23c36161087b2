import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { runPrompt, type PromptRequest } from '@agent-cpr/agents';
import { SYSTEM_PATH } from '@agent-cpr/proc';
import { expect, onTestFinished, test, type TestContext } from 'vitest';
import { startModel, type ModelRequest, type Reply } from '../support/model.ts';
import { scratch, write } from '../support/scratch.ts';

/** The real Hermes that HERMES_BIN names, in a home that calls nothing but the loopback model. */
async function realHermes(context: TestContext, decide: (request: ModelRequest) => Reply) {
  const bin = process.env.HERMES_BIN || context.skip('HERMES_BIN is not set');
  const model = await startModel(decide);
  onTestFinished(model.close);
  const cwd = scratch();
  const home = join(cwd, '.hermes');
  const files = {
    'config.yaml': {
      model: {
        provider: 'custom',
        default: 'm',
        base_url: `${model.url}/v1`,
        api_key: 'fake',
        context_length: 128_000,
      },
      agent: { disabled_toolsets: ['todo'] },
      security: { tirith_enabled: false, allow_lazy_installs: false },
      model_catalog: { enabled: false },
      curator: { enabled: false },
      lsp: { enabled: false },
    },
    '.update_check': { ts: 9_999_999_999, behind: 0, rev: null, ver: '0.17.0' },
    'models_dev_cache.json': { none: { models: {} } },
    'cache/openrouter_model_metadata.json': { m: { context_length: 128_000, pricing: {} } },
  };
  for (const [name, content] of Object.entries(files)) write(join(home, name), JSON.stringify(content));
  const ask = (more: Partial<PromptRequest> = {}) =>
    runPrompt({
      agent: 'hermes',
      prompt: '-x marks the spot',
      hermes: { home, bin },
      env: { HOME: cwd, PATH: SYSTEM_PATH, LANG: 'C.UTF-8' },
      cwd,
      marker: randomUUID(),
      timeoutMs: 200_000,
      onOutput: () => {},
      ...more,
    });
  return { ask, cwd, home, requests: model.requests };
}

test.for([[], ['all'], ['cronjob', 'terminal'], ['cronjob']].map((toolsets) => ({ toolsets })))(
  "with the toolsets $toolsets, the model is offered neither cronjob nor what the home's config turns off",
  async ({ toolsets }, context) => {
    const hermes = await realHermes(context, () => ({ text: '**Fine.**' }));
    expect(await hermes.ask({ toolsets })).toEqual({
      outcome: 'ok',
      answer: '**Fine.**',
      exitCode: 0,
      tokens: { input: 1000, output: 100 },
      costUsd: null,
    });
    const offered = hermes.requests.flatMap(({ tools }) => tools);
    expect(offered.includes('terminal')).toBe(toolsets.join() !== 'cronjob');
    expect(offered.filter((tool) => ['cronjob', 'clarify', 'send_message', 'todo'].includes(tool))).toEqual([]);
  },
);

test("a run uses the job's skills, model and folder, whichever profile is the sticky one", async (context) => {
  const hermes = await realHermes(context, ({ toolResults }) =>
    toolResults ? { text: 'Made.' } : { tool: 'terminal', input: { command: 'touch made' } },
  );
  write(join(hermes.home, 'profiles/other/SOUL.md'), '');
  write(join(hermes.home, 'active_profile'), 'other\n');
  for (const name of ['herons', 'otters'])
    write(join(hermes.home, `skills/ops/${name}/SKILL.md`), `---\nname: ${name}\ndescription: x\n---\nCount ${name}.`);
  expect(await hermes.ask({ skills: ['herons', 'otters'], model: 'm2' })).toMatchObject({ answer: 'Made.' });
  expect(hermes.requests[0]).toMatchObject({ model: 'm2', text: expect.stringMatching(/Count herons.*Count otters/) });
  expect(existsSync(join(hermes.cwd, 'made'))).toBe(true);
});

test('a command that needs approval is denied, and fails the run', async (context) => {
  const hermes = await realHermes(context, ({ toolResults }) =>
    toolResults ? { text: 'All done.' } : { tool: 'terminal', input: { command: 'rm -rf ./kept' } },
  );
  const kept = write(join(hermes.cwd, 'kept/file'), '');
  expect(await hermes.ask()).toMatchObject({ outcome: 'failed', answer: '', reason: expect.stringMatching('denied') });
  expect(existsSync(kept)).toBe(true);
});

test.for([
  [401, 'auth'],
  [429, 'rate_limit'],
] as const)('a %i is reported as %s', async ([status, failure], context) => {
  const hermes = await realHermes(context, () => ({ status, headers: { 'retry-after': '3600' } }));
  expect(await hermes.ask()).toMatchObject({ outcome: 'failed', failure, answer: '' });
});

test('a run that is cancelled still tells what it used', async (context) => {
  const stop = new AbortController();
  const hermes = await realHermes(context, ({ toolResults }) =>
    toolResults ? (stop.abort(), 'hang') : { tool: 'terminal', input: { command: 'true' } },
  );
  expect(await hermes.ask({ signal: stop.signal })).toMatchObject({ outcome: 'cancelled', tokens: { input: 1000 } });
});

test('an unknown toolset fails the run as setup', async (context) => {
  const { ask } = await realHermes(context, () => ({ text: 'Done.' }));
  expect(await ask({ toolsets: ['nosuch'] })).toMatchObject({
    outcome: 'failed',
    failure: 'setup',
    reason: expect.stringContaining('nosuch'),
  });
});
