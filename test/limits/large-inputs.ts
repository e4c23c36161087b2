// Inputs that fill a stated limit with whatever costs their parser most. large-inputs.test.ts runs them under a cap.
import { mkdirSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { once } from 'node:events';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { giteaForge } from '@agent-cpr/forge';
import { configFaults, healthEndpoints, readHermesConfig } from '@agent-cpr/hermes';
import { portOf } from '@agent-cpr/http';
import { readRotationState } from '@agent-cpr/jobs';
import { readPluginFile } from '@agent-cpr/peers';
import { opencode } from '../../packages/agents/src/adapters/opencode.ts';
import { definitionsIn } from '../../packages/ops/src/compliance/definitions.ts';
import { parseCounts } from '../../packages/ops/src/digest/logs.ts';
import { parseMarkdown } from '../../packages/ops/src/docs/markdown.ts';
import { statementsIn } from '../../packages/ops/src/docs/drift/statements.ts';
import { parseFacts } from '../../packages/ops/src/facts/parse.ts';
import { scanOf } from '../../packages/ops/src/kubernetes/kubescape/scan.ts';
import { parseEnvelope } from '../../services/bridge/src/http/envelope.ts';

const MIB = 2 ** 20;
const fill = (unit: string, bytes = MIB) => unit.repeat((bytes - 200) / Buffer.byteLength(unit));
const numbered = (count: number, line: (n: string) => string) =>
  Array.from({ length: count }, (_, n) => line(n.toString(36))).join('');
const zeros = (count: number) => Array(count).fill(0);

function put(name: string, text: string) {
  const path = join(homedir(), name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
  return path;
}

async function hermesConfig(yaml: string, dotenv = '') {
  put('hermes/.env', dotenv);
  const config = await readHermesConfig(dirname(put('hermes/config.yaml', yaml)));
  healthEndpoints(config, {});
  return configFaults(config, {})[0]?.message ?? 'sound';
}

async function forgeAnswers(body: string) {
  const server = createServer((_, response) => response.end(body)).listen(0, '127.0.0.1');
  await once(server, 'listening');
  return giteaForge({ url: `http://127.0.0.1:${portOf(server)}` })
    .branches('a/b')
    .finally(() => server.close().closeAllConnections());
}

async function opencodeLogs(line: string) {
  const launch = await opencode.launch({} as never, { show() {}, giveUp() {} } as never);
  return launch.onStderrLine!(line);
}

const pluginFile = async (text: string) =>
  (await readPluginFile(put('2026-01-01.md', text), { agent: 'a', redact: String })).problems;
const manifest = (text: string) => definitionsIn('a/b', 'c.yaml', text).length;
const bigVariable = `A=${'x'.repeat(128 * 1024)}\n`;

export const cases = {
  'config.yaml: over its limit': () => hermesConfig('#'.repeat(MIB + 1)),
  'config.yaml: at its limit': () => hermesConfig('#'.repeat(MIB)),
  'config.yaml: brackets': () => hermesConfig(fill('[')),
  'config.yaml: commas': () => hermesConfig(`a: [${fill(',')}]`),
  'config.yaml: bad escapes': () => hermesConfig(`a: "${fill('\\q')}"`),
  'config.yaml: references': () =>
    hermesConfig(`platforms: {api_server: {enabled: true, extra: {key: "${fill('${A}', MIB / 8)}"}}}`, bigVariable),
  '.env: references': () => hermesConfig('', bigVariable + numbered(40_000, (n) => `B${n}=\${A}\${A}.\n`) + 'C=${A:-}'),
  '.env: an open quote': () => hermesConfig('', `A="${fill('\\"')}`),
  'state file: quotes': () => readRotationState('s', `projects: [${fill('\\"')}`),
  'conversation: line ends': () => pluginFile(fill('\n', 32 * MIB)),
  'A2A: parts': () =>
    parseEnvelope(`{"jsonrpc":"2.0","method":"SendMessage","params":{"message":{"parts":[${fill('0,')}0]}}}`),
  'facts: rows': () =>
    parseFacts({ version: 1, host: 'a', collected_at: '2026-01-01T00:00:00Z', containers: Array(170_000).fill({}) })
      .failed,
  'scan: rows': () => scanOf({ results: zeros(4_000_000) }, 'scan'),
  'Graylog: rows': () => parseCounts({ schema: [], datarows: zeros(2_000_000) }),
  'forge: rows': () => forgeAnswers(`[${fill('0,', 8 * MIB)}0]`),
  'forge: over its limit': () => forgeAnswers(' '.repeat(32 * MIB + 1)),
  'manifest: keys': () => manifest(`services: {web: {}}\n${numbered(50_000, (n) => `k${n}:\n`)}`),
  'manifest: a repeated key': () => manifest('services: {web: {}, web: {}}'),
  'manifest: commas': () => manifest(`[${fill(',', MIB / 2)}]`),
  'manifest: aliases': () => manifest(numbered(20_000, (n) => `- &a${n} 0\n- *a${n}\n`)),
  'manifest: merges': () =>
    manifest(
      `a0: &a0 {x: 1}\n${Array.from({ length: 40 }, (_, n) => `a${n + 1}: &a${n + 1} {<<: [*a${n}, *a${n}]}\n`).join('')}`,
    ),
  'Markdown: aliases': () =>
    parseMarkdown(`---\n${numbered(25_000, (n) => `- &a${n} 0\n- *a${n}\n`)}---\n`).fields.size,
  'Markdown: an open block': () => statementsIn(`---\n${fill('\n', MIB / 2)}`).length,
  'opencode: a log line': () => opencodeLogs(fill('message="stream error" small=false ', 4 * MIB)),
};
