import { randomUUID } from 'node:crypto';
import { mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { runPrompt, type PromptRequest } from '@agent-cpr/agents';
import { findProgram, SYSTEM_PATH } from '@agent-cpr/proc';
import { onTestFinished, type TestContext } from 'vitest';
import { startModel, type ModelRequest, type Reply } from '../../support/model.ts';
import { scratch, write } from '../../support/scratch.ts';

export type Cli = keyof typeof SETUPS;

const PRICES = { input: 3, output: 15 };
const switchedOn = (prefix: string, names: string) =>
  Object.fromEntries(names.split(' ').map((name) => [prefix + name, '1']));

/** Points each CLI at the loopback model, and turns off all else that it would call. */
export const SETUPS = {
  claude: (url: string) => ({
    model: 'claude-sonnet-4-6',
    env: {
      ANTHROPIC_BASE_URL: url,
      ANTHROPIC_API_KEY: 'FAKESECRET-model-key',
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
      ...switchedOn('DISABLE_', 'AUTOUPDATER TELEMETRY ERROR_REPORTING'),
    },
  }),
  opencode(url: string, home: string) {
    const options = { baseURL: `${url}/v1`, apiKey: 'fake' };
    const mock = { npm: '@ai-sdk/openai-compatible', options, models: { m1: { cost: PRICES } } };
    const config = { autoupdate: false, share: 'disabled', snapshot: false, provider: { mock } };
    write(join(home, '.config/opencode/opencode.json'), JSON.stringify(config));
    const quiet = switchedOn('OPENCODE_DISABLE_', 'AUTOUPDATE MODELS_FETCH LSP_DOWNLOAD DEFAULT_PLUGINS SHARE');
    return { provider: 'mock', model: 'm1', env: { ...quiet, npm_config_offline: 'true' } };
  },
  pi(url: string, home: string) {
    const models = [{ id: 'm1', cost: { ...PRICES, cacheRead: 0, cacheWrite: 0 } }];
    const mock = { baseUrl: `${url}/v1`, api: 'openai-completions', apiKey: 'fake', models };
    write(join(home, '.pi/agent/models.json'), JSON.stringify({ providers: { mock } }));
    return { provider: 'mock', model: 'm1', env: { PI_OFFLINE: '1', PI_TELEMETRY: '0', PI_SKIP_VERSION_CHECK: '1' } };
  },
};

/** The path of a real CLI in the folder that AGENT_CLIS names. Without it the test is skipped, or fails in CI. */
export function needCli(context: TestContext, agent: Cli) {
  const folder = process.env.AGENT_CLIS;
  const program = folder && findProgram(agent, join(folder, 'node_modules/.bin'));
  if (!program && process.env.CI) throw new Error(`${agent} is missing: .ci/run should install it.`);
  return program || context.skip(`${agent} is not installed in AGENT_CLIS`);
}

/** A real CLI in a home of its own, in front of a model that `decide` plays. */
export async function realCli(context: TestContext, agent: Cli, decide: (request: ModelRequest) => Reply) {
  const program = needCli(context, agent);
  const model = await startModel(decide);
  onTestFinished(model.close);
  const home = scratch();
  const cwd = join(home, 'work');
  mkdirSync(cwd);
  const setup = SETUPS[agent](model.url, home);
  const PATH = [dirname(program), dirname(process.execPath), SYSTEM_PATH].join(':');
  const output: string[] = [];
  const ask = ({ env, ...more }: Partial<PromptRequest> = {}) =>
    runPrompt({
      ...setup,
      agent,
      prompt: 'Begin.',
      hermes: { home: join(home, '.hermes') },
      env: { ...setup.env, HOME: home, PATH, ...env },
      cwd,
      marker: randomUUID(),
      timeoutMs: 150_000,
      onOutput: (text) => output.push(text),
      ...more,
    });
  return {
    ask,
    home,
    cwd,
    output,
    env: { ...setup.env, HOME: home, PATH },
    model: setup.model,
    requests: model.requests,
  };
}
