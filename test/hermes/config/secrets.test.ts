import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { enabledPlatforms, mcpCounts, readHermesConfig, visibleConfig } from '@agent-cpr/hermes';
import { createRedactor } from '@agent-cpr/redact';
import { expect, test } from 'vitest';
import { needSamples } from '../../support/programs.ts';
import { scratch } from '../../support/scratch.ts';
import { configOf } from './support.ts';

/** Puts a different secret in place of each §. They share no start or end, so each has to be found by itself. */
function plant(template: string) {
  const planted: string[] = [];
  const text = template.replaceAll('§', () => {
    planted.push(`p${planted.length}-PLANTED-${planted.length}q`);
    return planted.at(-1)!;
  });
  return { text, planted };
}

const { text: yaml, planted } = plant(`
model: {default: gpt-4o, api_key: &key §, max_tokens: 4096, base_url: "http://me:§@localhost:81/v1?k=§#t=§"}
custom_providers: [{name: spare, api_key: §, extra_headers: {name: §}}]
delegation: {model: *key}
terminal: {docker_env: {mode: §}, docker_extra_args: [-e, A=§]}
display: {personality: night-owl, tool_progress: all}
agent: {personalities: {owl: Keep things running.}}
quick_commands: {go: {command: 'curl -H "Authorization: Bearer §" x'}}
platforms:
  webhook: {enabled: true, token: "\${HOOK}", extra: {port: 8644, key: §, routes: {a: {secret: §, note: running}}}}
mcp_servers:
  auth: {command: npx, args: [-y, "@scope/server-v2", --token, §, --key=§, §], env: {HANDLE: §, N: [[§]]}}
  docs.example: {url: "http://localhost/mcp/§/rpc", auth: oauth, headers: {X-Team: §}, oauth: {client_secret: §}}
  inline: {command: notes --pin §}
some_plugin: {name: §, door: 4821}
`);

test('shows what a diagnosis needs, and no planted secret', async () => {
  const view = visibleConfig((await configOf(`${yaml}slip: {api_key:p-PLANTED}`)).tree);
  expect(JSON.stringify(view)).not.toMatch(/PLANT|4821/);
  expect(view).toMatchObject({
    model: { default: 'gpt-4o', api_key: '[hidden]', max_tokens: 4096, base_url: 'http://localhost:81' },
    custom_providers: [{ name: 'spare' }],
    delegation: { model: '[hidden]' },
    platforms: { webhook: { enabled: true, token: '${HOOK}', extra: { port: 8644 } } },
    mcp_servers: { auth: { command: 'npx' }, 'docs.example': { url: 'http://localhost', auth: 'oauth' } },
  });
});

test.each([
  ['sound', yaml],
  ['broken', `first: "open\n${yaml}`],
])('knows every secret of a %s file when it turns up bare', async (_, text) => {
  const redactor = createRedactor((await configOf(text)).secrets);
  expect(planted.filter((secret) => redactor.text(secret) !== '[redacted]')).toEqual([]);
  const ordinary = 'gpt-4o night-owl owl running Keep things running. @scope/server-v2 4096 http://localhost:81';
  expect(redactor.text(ordinary)).toBe(ordinary);
});

test.each([
  ['.env', 'HANDLE=§\nHANDLE="§"\nURL=http://me:§@h'],
  ['auth.json', '{"active_provider": "openrouter", "pool": {"x": [{"access_token": "§", "agent_key": "§"}]}}'],
  ['gateway.json', '{"platforms": {"telegram": {"token": "§", "cut off": "§'],
  ['webhook_subscriptions.json', '{"ci": {"secret": "§", "deliver": "openrouter"}}'],
])('knows the secrets in %s', async (name, template) => {
  const file = plant(template);
  const { secrets } = await configOf('', { [name]: file.text });
  expect(secrets).toEqual(expect.arrayContaining(file.planted));
  expect(secrets).not.toContain('openrouter');
});

test('gives one section, or names those that exist', async () => {
  const { tree } = await configOf(yaml);
  expect(visibleConfig(tree, 'mcp_servers.docs.example.auth')).toBe('oauth');
  expect(visibleConfig(tree, 'custom_providers.0.name')).toBe('spare');
  expect(visibleConfig(tree, 'delegation.model')).toBe('[hidden]');
  for (const section of ['display.nope', 'display.constructor', 'display.__proto__'])
    expect(() => visibleConfig(tree, section)).toThrow(
      expect.objectContaining({
        code: 'not_found',
        nextStep: 'Ask for one of these: display.personality, display.tool_progress.',
      }),
    );
});

test.for(['0.11', '0.17'])('hides every secret in the sample of Hermes %s', async (version, context) => {
  const home = scratch();
  cpSync(join(needSamples(context), 'hermes', version, 'config.yaml'), join(home, 'config.yaml'));
  const config = await readHermesConfig(home);
  expect(enabledPlatforms(config, {})).toContain('api_server');
  expect(mcpCounts(config).enabled).toBeGreaterThan(0);
  const lines = readFileSync(join(home, 'config.yaml'), 'utf8').split('\n');
  expect(JSON.stringify([visibleConfig(config.tree), createRedactor(config.secrets).lines(lines)])).not.toContain(
    'FAKESECRET',
  );
});
