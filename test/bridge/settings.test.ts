import { join } from 'node:path';
import { loadConfig } from '@agent-cpr/config';
import { loadBridgeSettings } from '@agent-cpr/peers';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { leftoverIn } from '../../services/bridge/src/journal.ts';
import { shownSkills } from '../../services/bridge/src/skills.ts';
import { scratch, write } from '../support/scratch.ts';

async function load(source: string, files: Record<string, string> = {}) {
  const HOME = scratch();
  const env = { HOME, CPR_HOME: HOME };
  for (const [path, text] of Object.entries({ 'config.yaml': source, ...files })) write(join(HOME, path), text);
  const config = await loadConfig({ name: 'rune' }, env);
  return { config, settings: () => loadBridgeSettings(config, env) };
}

test('a fault in the block has its line, and troubles only the programs that use the block', async () => {
  const { config, settings } = await load(
    'name: rune\nBridge:\r\n  prot: 1\n  callers: { a: { token: FAKESECRET } }\n',
  );
  expect(config).toMatchObject({ namesBridge: true, secrets: ['FAKESECRET'] });
  await expect(settings()).rejects.toThrow(/config.yaml:3: bridge.prot is not a known key. Did you mean port\?/);
  await expect((await load('bridge:\n  backend: command\n')).settings()).rejects.toThrow(/:2: bridge.backend must be/);
});

test("the plugin's variables are defaults, and nothing listens unless something asks", async () => {
  const plugin = 'A2A_PORT=9000\nA2A_AUTH_TOKEN=FAKESECRET-shared\nA2A_AGENT_NAME=Rune\n';
  const settingsOf = async (source: string, dotenv: string) =>
    (await load(source, { '.hermes/.env': dotenv })).settings();
  expect(await settingsOf('bridge:\n', plugin)).toMatchObject({ port: undefined, backend: { kind: 'hermes' } });
  expect(await settingsOf('', `${plugin}A2A_ENABLED=Yes`)).toMatchObject({
    ...{ port: 9000, host: '127.0.0.1', card_name: 'Rune' },
    callers: { a2a: { token: 'FAKESECRET-shared' } },
  });
  const own = await settingsOf('bridge: { port: 1, accept: all, backend: Hermes }', `${plugin}A2A_ENABLED=1`);
  expect([own.port, own.accept]).toEqual([1, undefined]);
});

test('only the listed skills are shown, each with its description alone', async () => {
  const { settings } = await load('bridge: { skills: [Digest, triage, unknown] }', {
    '.hermes/skills/news/digest/SKILL.md':
      '\ufeff---\r\ndescription: >\r\n  Sums up\r\n  news.\r\n---\r\nPrivate steps',
    '.hermes/skills/x/skill.md': '---\nname: triage\ndescription: Sorts bugs.\n---\n',
    '.hermes/skills/diary/SKILL.md': '---\ndescription: Hidden.\n---\n',
  });
  expect(await shownSkills(await settings(), { warn: () => {} })).toEqual([
    { name: 'Digest', description: 'Sums up news.' },
    { name: 'triage', description: 'Sorts bugs.' },
    { name: 'unknown', description: '' },
  ]);
});

test('a journal in which a start was begun, however it is torn, never proves that nothing started', () => {
  const claim = JSON.stringify({ kind: 'claim', token: 't', boot: 'b' });
  const start = JSON.stringify({ kind: 'start', token: 't', task: 'x' });
  expect(leftoverIn(claim, 'b').kind).toBe('claim');
  fc.assert(
    fc.property(fc.integer({ min: 1, max: start.length }), fc.string(), (kept, noise) => {
      expect(leftoverIn(`${claim}\n${start.slice(0, kept)}${noise}`, 'b').kind).not.toBe('claim');
    }),
  );
});
