import { join } from 'node:path';
import { connectBus } from '@agent-cpr/bus';
import { JOB_LIMITS } from '@agent-cpr/calls';
import { loadConfig } from '@agent-cpr/config';
import { BUS_LIMITS } from '@agent-cpr/teams';
import { jetstreamManager, type StreamInfo } from '@nats-io/jetstream';
import { STREAM_NAMES } from '../../services/orchestrator/src/store/streams.ts';
import { filesIn, kibOf } from './disk.ts';
import { envOf, type WholeMesh } from './mesh.ts';
import type { Gauge, Reading } from './verdict.ts';

/** The server fills a file of this size with replaced records before it drops them. */
const BLOCK_KIB = 4096;

const RECORDS: Record<string, [what: string, subjects: RegExp, limit: Pick<Gauge, 'cap' | 'slack'>][]> = {
  'cpr-run': [['records of one job', /\.watch\./, { cap: JOB_LIMITS.runsKept }]],
  'cpr-output': [['records of one job', /\.watch\./, { cap: JOB_LIMITS.outputsKept }]],
  'cpr-state': [
    // Kept for 30 days, whatever their number.
    ['records of removed jobs', /\.job\.reminder-/, {}],
    ['records of buses', /\.bus\./, { cap: BUS_LIMITS.projects }],
    // A replaced one is kept for ten minutes, and a minute's are removed together.
    ['segments of the catalog', /\.segment\./, { slack: 4 }],
    ['other records', /^store\.state\.(?!job\.reminder-|bus\.|segment\.)/, { slack: 2 }],
  ],
};

/** Reads with the orchestrator's key. */
export async function streamReader({ lab }: WholeMesh): Promise<() => Promise<Reading[]>> {
  const { nats } = await loadConfig({ service: 'orchestrator' }, envOf(lab, 'rune'));
  const connection = await connectBus(nats, { label: 'soak' });
  lab.onClose(() => connection.close());
  const { streams } = await jetstreamManager(connection, { checkAPI: false, timeout: 60_000 });
  const folder = join(lab.folder, 'rune/state/nats/jetstream/$G/streams');
  return async () => {
    const infos = await Promise.all(STREAM_NAMES.map((name) => streams.info(`cpr-${name}`, { subjects_filter: '>' })));
    return infos.flatMap((info) => readingsOf(info, join(folder, info.config.name)));
  };
}

function readingsOf({ config: { name, max_bytes }, state }: StreamInfo, folder: string): Reading[] {
  const [files, subjects] = [filesIn(folder), Object.keys(state.subjects ?? {})];
  const allowed = max_bytes > 0 ? { cap: max_bytes / 1024 } : { slack: BLOCK_KIB };
  const counted = (what: string, keys: RegExp, limit: Pick<Gauge, 'cap' | 'slack'>): Reading => {
    return { name: `${name}: ${what}`, unit: '', ...limit, value: subjects.filter((one) => keys.test(one)).length };
  };
  return [
    { name: `${name}: records`, unit: '', value: state.messages },
    { name: `${name}: files`, unit: '', value: files.length },
    { name: `${name}: files, size`, unit: 'KiB', ...allowed, value: kibOf(files) },
    ...(RECORDS[name] ?? []).map((row) => counted(...row)),
  ];
}
