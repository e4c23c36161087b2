import { join } from 'node:path';
import type { MeshPeer } from '@agent-cpr/calls';
import { callOrchestrator } from '@agent-cpr/client';
import type { Config } from '@agent-cpr/config';
import { readText, statIfPresent } from '@agent-cpr/files';
import { isRecord, parseJson } from '@agent-cpr/protocol';
import { asCaller } from './caller.ts';
import { standingOf } from './mesh/job-roles.ts';

const RECORD_BYTES_MAX = 1024;

/** A bridge belongs where the config has the block, even a faulty one, and beside the Hermes of a mesh's agent. */
export async function needsBridge(config: Config): Promise<boolean> {
  const { roles } = await standingOf(config);
  if (roles.length > 0 && !roles.includes('agent')) return false;
  if (config.namesBridge) return true;
  const { gateway } = config;
  return roles.length > 0 && gateway.kind === 'hermes' && (await statIfPresent(gateway.home)) !== undefined;
}

/** Whether this process is the bridge of that config, and has got through its start. */
export async function hasBridgeStarted({ paths }: Config, pid: number): Promise<boolean> {
  const record = parseJson(
    (await readText(join(paths.stateDir, 'bridge', 'running.json'), RECORD_BYTES_MAX))?.text ?? '',
  );
  return isRecord(record) && record.pid === pid;
}

/** What the orchestrator knows of this config's agent. */
export async function askAboutBridge(config: Config, label: string, timeoutMs: number): Promise<MeshPeer | undefined> {
  const { peers } = await asCaller(config, { label, timeoutMs }, (connection, sender) =>
    callOrchestrator(connection, sender, 'peers', {}, timeoutMs),
  );
  return peers.find(({ name }) => name === config.name);
}
