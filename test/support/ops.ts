import { join } from 'node:path';
import { loadConfig } from '@agent-cpr/config';
import { loadOpsSettings, openContext, type OpsContext } from '@agent-cpr/ops';
import { onTestFinished } from 'vitest';
import { freePort, scratch, write } from './scratch.ts';

/** The config of a host with no server, and an ops.yaml with this text, in `home`. */
export async function opsOptions(yaml = '', home = scratch()) {
  write(join(home, 'ops.yaml'), yaml);
  const env = { HOME: home, CPR_HOME: home, NATS_URL: `nats://127.0.0.1:${await freePort()}` };
  const config = await loadConfig({}, env);
  return { home, config, settings: await loadOpsSettings(config, undefined, env), isDryRun: false };
}

/** What a source is given. `more` replaces parts of it. */
export async function opsContext(yaml = '', more: Partial<OpsContext> = {}, home = scratch()) {
  const { context, close } = openContext('test', await opsOptions(yaml, home));
  onTestFinished(close);
  return Object.assign(context, more, { home });
}
