import type { Peers } from '@agent-cpr/client';
import type { Config } from '@agent-cpr/config';
import { redactorSource } from '../guards/secrets.ts';
import { loadBridgeSettings } from '../settings/load.ts';
import { pluginFiles, readPluginFile, type ImportProblem } from './plugin-folder.ts';
import type { RecordOptions, TaskRecord } from './plugin-records.ts';

const BATCH = { tasks: 100, bytes: 500 * 1024 };

export interface PluginConversations {
  files: string[];
  records: TaskRecord[];
  problems: ImportProblem[];
}

/** The exchanges at this path, without the secrets that the config and its Hermes home know. */
export async function readPluginConversations(
  path: string,
  config: Config,
  naming: Omit<RecordOptions, 'redact'>,
): Promise<PluginConversations> {
  const files = await pluginFiles(path);
  const { secrets } = await loadBridgeSettings(config);
  const options = { ...naming, redact: (await redactorSource({ ...config, secrets })()).text };
  const records: TaskRecord[] = [];
  const problems: ImportProblem[] = [];
  for (const file of files) {
    const read = await readPluginFile(file, options);
    for (const record of read.records) records.push(record);
    for (const problem of read.problems) problems.push(problem);
  }
  return { files, records, problems };
}

/** Safe to repeat: a known exchange is replaced. */
export async function storeRecords(
  peers: Peers,
  records: readonly TaskRecord[],
  timeoutMs: number | undefined,
): Promise<{ added: number; known: number }> {
  const total = { added: 0, known: 0 };
  for (const batch of batchesOf(records)) {
    const { added, known } = await peers.record(batch, { timeoutMs });
    total.added += added;
    total.known += known;
  }
  return total;
}

function* batchesOf(records: readonly TaskRecord[]): Generator<TaskRecord[]> {
  let batch: TaskRecord[] = [];
  let bytes = 0;
  for (const record of records) {
    const size = Buffer.byteLength(JSON.stringify(record));
    if (batch.length === BATCH.tasks || (batch.length > 0 && bytes + size > BATCH.bytes)) {
      yield batch;
      [batch, bytes] = [[], 0];
    }
    batch.push(record);
    bytes += size;
  }
  if (batch.length > 0) yield batch;
}
