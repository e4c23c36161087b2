import { configFaults, enabledPlatforms, healthEndpoints, mcpCounts } from '@agent-cpr/hermes';
import { expect, test } from 'vitest';
import { configOf } from './support.ts';

test.each([
  ['platforms: {slack: {enabled: "yes"}, discord: {token: x}, irc: }', '', ['slack']],
  ['gateway: {platforms: {a: {enabled: on}, b: {enabled: on}}}\nplatforms: {b: {enabled: off}}', '', ['a']],
  ['telegram: {enabled: true}', '', ['telegram']],
  ['', 'TELEGRAM_BOT_TOKEN=x\nWEBHOOK_ENABLED=false\nSIGNAL_ACCOUNT=x', ['telegram']],
  [
    'platforms: {telegram: {enabled: no}, api_server: {enabled: no}}',
    'TELEGRAM_BOT_TOKEN=x\nAPI_SERVER_KEY=x',
    ['api_server'],
  ],
])('finds the platforms in %j with %j', async (yaml, dotenv, expected) => {
  expect(enabledPlatforms(await configOf(yaml, { '.env': dotenv }), {})).toEqual(expected);
});

test('the environment and gateway.json enable platforms too, and .env beats the environment', async () => {
  const files = { '.env': 'SLACK_BOT_TOKEN=', 'gateway.json': '{"platforms": {"sms": {"enabled": true}}}' };
  const env = { SLACK_BOT_TOKEN: 'x', DISCORD_BOT_TOKEN: 'x' };
  expect(enabledPlatforms(await configOf('', files), env)).toEqual(['sms', 'discord']);
});

test.each([
  ['{webhook: {enabled: on}, api_server: {enabled: on}}', {}, ['127.0.0.1:8642', '127.0.0.1:8644']],
  ['{api_server: {enabled: on, extra: {port: 81, host: "::"}}}', { API_SERVER_PORT: '82' }, ['[::1]:81']],
  ['{api_server: {extra: {port: 81}}}', { API_SERVER_KEY: 'x', API_SERVER_PORT: '82' }, ['127.0.0.1:82']],
  ['{webhook: {enabled: on}}', { WEBHOOK_PORT: '82' }, ['127.0.0.1:8644']],
  ['{api_server: {enabled: on, extra: {host: 192.0.2.1}}}', {}, []],
])('finds the health endpoints of %s with %j', async (platforms, env, expected) => {
  const urls = healthEndpoints(await configOf(`platforms: ${platforms}`), env).map(({ url }) => url);
  expect(urls).toEqual(expected.map((address) => `http://${address}/health`));
});

test('counts MCP servers', async () => {
  const config = await configOf('mcp_servers: {a: {}, b: {enabled: no}, c: {enabled: "False"}}');
  expect(mcpCounts(config)).toEqual({ configured: 3, enabled: 1 });
});

test.each([
  ['a: [', 'not valid YAML', true],
  ['session_reset: {at_hour: "4"}', 'session_reset.at_hour', true],
  ['platforms: {slack: {home_channel: C1}}', 'platforms.slack.home_channel', true],
  ['platforms: {slack: {enabled: on, token: 5}}', 'platforms.slack.token', true],
  ['model: {api_key: "${GONE}"}', 'model.api_key in config.yaml needs ${GONE}', true],
  ['model: {api_key: "${SET:-hunter2}"}', 'needs ${SET...},', true],
  ['platforms: {webhook: {enabled: on, extra: {secret: "${GONE}"}}}', 'platforms.webhook.extra.secret', true],
  ['mcp_servers: {a: {env: {B: "${GONE}"}}}', 'mcp_servers.a.env.B', false],
  ['platforms: [slack]', 'Hermes ignores it', false],
  ['gateway:', 'drops platform settings', false],
])('finds the fault in %s', async (yaml, message, blocksStart) => {
  expect(configFaults(await configOf(yaml), { SET: 'x' })).toMatchObject([
    { message: expect.stringContaining(message), blocksStart },
  ]);
});

test('finds none where variables are set, or not needed', async () => {
  const yaml = `
model: {api_key: "\${FROM_FILE}", default: "\${FROM_ENV}"}
platforms: {slack: {enabled: no, token: "\${GONE}"}}
mcp_servers: {a: {enabled: no, url: "\${GONE}"}}
quick_commands: {a: {command: "echo \${1}"}}`;
  expect(configFaults(await configOf(yaml, { '.env': 'FROM_FILE=${FROM_ENV}' }), { FROM_ENV: 'x' })).toEqual([]);
});
