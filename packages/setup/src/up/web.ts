import { join } from 'node:path';
import { loadWebSettings, readWebRecord, type Config, type WebRecord } from '@agent-cpr/config';
import { ownProgram } from '@agent-cpr/proc';
import { MeshError } from '@agent-cpr/protocol';
import type { Child } from './children.ts';
import { serviceEnvironment, serviceFlags } from './service-settings.ts';
import type { Stage } from './stage.ts';

/** A page that cannot start must not cost the user the other services, unless it was asked for by name. */
export async function startWeb(stage: Stage): Promise<Child[]> {
  try {
    return [await startPage(stage)];
  } catch (error) {
    if (!(error instanceof MeshError) || stage.flags.only !== undefined) throw error;
    stage.say(`The web page is not running. ${error.log?.join(' ') ?? error.message}`);
    return [];
  }
}

export async function pageAmong({ paths }: Config, children: Child[]): Promise<WebRecord | undefined> {
  const record = await readWebRecord(paths);
  return children.some(({ pid }) => pid === record?.pid) ? record : undefined;
}

async function startPage(stage: Stage): Promise<Child> {
  const { config, flags, venue } = stage;
  await loadWebSettings(config.paths);
  // A `web` block has the last word on actions.
  const hasActions = flags.practice === true && venue.mesh !== undefined && !config.namesWeb;
  const child = await stage.children.start({
    label: 'the web page',
    command: [...ownProgram('web'), ...serviceFlags(stage), '--any-port', ...(hasActions ? ['--actions'] : [])],
    env: serviceEnvironment(stage),
    logFile: join(stage.folder, 'web.log'),
  });
  await stage.children.awaitReady(child, async () =>
    (await pageAmong(config, [child])) ? undefined : 'it is still starting',
  );
  return child;
}
