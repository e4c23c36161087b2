import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { makePrivateFolder, writeAtomically } from '@agent-cpr/files';
import { freePort } from '@agent-cpr/http';
import { ownProgram, shellQuote } from '@agent-cpr/proc';
import { MeshError } from '@agent-cpr/protocol';
import { addSampleSessions } from './sample-sessions.ts';
import type { HermesVersion } from './settings.ts';
import { openDatabase, Store } from './store.ts';

const WRAPPER_START = '#!/bin/sh\n# The practice gateway of agent-cpr.\n';
const DOT_ENV =
  'OPENAI_API_KEY=sk-FAKESECRET-practice-dotenv\nTELEGRAM_ALLOWED_USERS=424242,515151\nTELEGRAM_HOME_CHANNEL=424242\n';

/** Makes a practice home unless the folder holds a home already, and returns whether it did. */
export async function createHome(
  folder: string,
  { port, version = '0.17' }: { port?: number; version?: HermesVersion } = {},
): Promise<boolean> {
  const home = resolve(folder);
  const isMissing = (name: string): boolean => !existsSync(join(home, name));
  await makePrivateFolder(home);
  const bin = await writeWrapper(home);
  if (!isMissing('config.yaml')) return false;
  if (isMissing('.env')) writeFileSync(join(home, '.env'), DOT_ENV, { mode: 0o600 });
  if (isMissing('state.db') && isMissing('sessions')) {
    const store = new Store(home, version, await openDatabase(home, version));
    addSampleSessions(store);
    store.close();
  }
  // Last, because it marks the home as complete.
  await writeAtomically(join(home, 'config.yaml'), configText(bin, port ?? (await freePort()), version));
  return true;
}

/** Rewritten each time, since Node or this package may have moved. */
async function writeWrapper(home: string): Promise<string> {
  const bin = join(home, 'bin', 'hermes');
  if (existsSync(bin) && !readFileSync(bin, 'utf8').startsWith(WRAPPER_START))
    throw new MeshError('failed', `${bin} is not the practice gateway, and is left as it is.`, {
      nextStep: 'Choose another folder for the practice home.',
    });
  const lines = [
    '# Run by hand, it must not fall back to a real ~/.hermes.',
    `[ -n "$HERMES_HOME" ] || export HERMES_HOME=${shellQuote(home)}`,
    `exec ${ownProgram('practice').map(shellQuote).join(' ')} "$@"`,
  ];
  await writeAtomically(bin, `${WRAPPER_START}${lines.join('\n')}\n`, 0o755);
  return bin;
}

function configText(bin: string, port: number, version: HermesVersion): string {
  return `# A practice home. Every secret in it is fake.
model:
  provider: custom
  default: practice-model
  api_key: sk-FAKESECRET-0123456789
platforms:
  telegram:
    enabled: true
    token: "7000000001:FAKESECRET-practice-telegram"
  api_server:
    enabled: true
    extra:
      host: 127.0.0.1
      port: ${port}
      key: FAKESECRET-practice-api-key-0123456789
mcp_servers:
  clock:
    command: ${JSON.stringify(bin)}
    args: [serve-mcp]
    env:
      CLOCK_TOKEN: FAKESECRET-practice-mcp
# Faults to practise on, read at each start. A file named hang-health in this folder
# makes /health hang until the next start.
practice:
  version: "${version}"
  # start_delay_ms: 5000
  # drain_ms: 10000
  # ignore_sigterm: true
  # health_needs_key: true
  # exit_at_start: true
  # exit_after_ms: 1000
  # failed_platforms: [telegram]
  # crash_on_session: SESSION_ID
`;
}
