import { lstatSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { JOB_LIMITS } from '@agent-cpr/calls';
import { LIMITS, systemCodeOf } from '@agent-cpr/protocol';
import { BUS_LIMITS } from '@agent-cpr/teams';
import { AGENTS, GATE, type WholeMesh } from './mesh.ts';
import type { Reading } from './verdict.ts';

const KIB_PER_MIB = 1024;
const SLACK = { files: 2, kib: 16 };

/** Files that are meant to pile up, with their cap. With `items`, the pattern's first group names one item. */
interface Store {
  name: string;
  files: RegExp;
  items?: number;
  kib?: number;
}

/** In a host's state folder. Whatever no row names must stay flat. */
const STORES: Store[] = [
  { name: 'outputs of one job', files: /^output\/watch\/(.+)/, items: JOB_LIMITS.outputsKept },
  { name: 'outputs of removed jobs', files: /^output\/(reminder-\d+)\//, items: JOB_LIMITS.jobs },
  { name: 'outcomes by request id', files: /^agents\/\w+\/outcomes\/(.+)/, items: LIMITS.idsKept },
  { name: 'record of events', files: /^agents\/\w+\/events\.jsonl/, kib: 8 * KIB_PER_MIB },
  { name: "gateway's output", files: /^agents\/\w+\/gateway-output\.log/, kib: 20 * KIB_PER_MIB },
  { name: "bridge's audit", files: /^bridge\/audit\.jsonl/, kib: 8 * KIB_PER_MIB },
  // It is emptied at the first claim past 64 KiB.
  { name: "bridge's journal", files: /^bridge\/journal/, kib: 66 },
  // 20,000 keys, and as many again before it is rewritten.
  { name: "bridge's turns", files: /^bridge\/turns/, kib: KIB_PER_MIB },
  // 20,000 starts and deliveries, and 4 MiB more before it is rewritten.
  { name: "worker's journal", files: /^worker\/journal\.jsonl/, kib: 8 * KIB_PER_MIB },
  { name: "sessions' kits and logs", files: /^worker\/sessions\/harden\/([^/]+)/, items: 100 },
  { name: "sessions' buses", files: /^worker\/buses\/session-(\w+)/, items: 1000 },
  { name: "a project's bus", files: /^worker\/buses\/project-/, kib: BUS_LIMITS.fileBytes / 1024 },
  // The team's commits are its work, so they have no cap.
  { name: "a team's git mirror", files: /^worker\/teams\/mirrors\// },
  // Each stream is judged by itself.
  { name: 'streams', files: /^nats\/jetstream\// },
];

interface File {
  path: string;
  bytes: number;
}

/** Its paths are relative. What is removed meanwhile is left out. */
export function filesIn(root: string, folder: string = ''): File[] {
  try {
    return readdirSync(join(root, folder)).flatMap((name) => {
      const path = join(folder, name);
      const stats = lstatSync(join(root, path), { throwIfNoEntry: false });
      if (!stats) return [];
      return stats.isDirectory() ? filesIn(root, path) : [{ path, bytes: stats.size }];
    });
  } catch (error) {
    if (systemCodeOf(error) === 'ENOENT') return [];
    throw error;
  }
}

export const kibOf = (files: readonly File[]): number => files.reduce((sum, { bytes }) => sum + bytes, 0) / 1024;

export function readDisk({ lab }: WholeMesh): Reading[] {
  return [...AGENTS, GATE].flatMap((host) => readingsOf(host, filesIn(join(lab.folder, host, 'state'))));
}

export function readingsOf(host: string, files: readonly File[]): Reading[] {
  const others = files.filter(({ path }) => !STORES.some((store) => store.files.test(path)));
  const stored = STORES.flatMap((store): Reading[] => {
    const [name, own] = [`${host}: ${store.name}`, files.filter(({ path }) => store.files.test(path))];
    if (own.length === 0) return [];
    if (store.items === undefined) return [{ name, unit: 'KiB', cap: store.kib, value: kibOf(own) }];
    const value = new Set(own.map(({ path }) => store.files.exec(path)?.[1])).size;
    return [{ name, unit: '', cap: store.items, value }];
  });
  return [
    { name: `${host}: state folder, files`, unit: '', value: files.length },
    { name: `${host}: state folder, size`, unit: 'KiB', value: kibOf(files) },
    ...stored,
    { name: `${host}: other files`, unit: '', slack: SLACK.files, value: others.length },
    { name: `${host}: other files, size`, unit: 'KiB', slack: SLACK.kib, value: kibOf(others) },
  ];
}
