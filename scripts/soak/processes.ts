import { readdirSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { descendantsOf, readProcess } from '@agent-cpr/proc';
import { BUS_LIMITS } from '@agent-cpr/teams';
import { medianRssMib } from '../bench/usage.ts';
import { ROOT } from '../bundles.ts';
import type { WholeMesh } from './mesh.ts';
import type { Reading } from './verdict.ts';

export const PROBE_FLAGS: string[] = ['--require', join(ROOT, 'scripts/soak/heap-probe.cjs')];

/** RSS moves in steps, so the live heap is the fine measure. The server's step is a cached file of 8 MiB, which Go doubles. */
const SLACK = { rssMib: 5, serverRssMib: 16, heapKib: 512, count: 2 };
/** V8 grows and shrinks its young heap by 16 MiB for minutes at a time, so the high-water marks are compared. */
const RSS_PERCENT = 90;

export async function readProcesses({ lab, pids }: WholeMesh): Promise<Reading[]> {
  const readings: Reading[] = [];
  for (const [name, pid] of Object.entries(pids)) {
    const entry = readProcess(pid);
    if (!entry || entry.condition === 'zombie') throw new Error(`${name} has ended.`);
    const isServer = name === 'nats-server';
    const slack = isServer ? SLACK.serverRssMib : SLACK.rssMib;
    readings.push(
      { name: `${name}: RSS`, unit: 'MiB', slack, percent: RSS_PERCENT, value: medianRssMib([pid]) },
      { name: `${name}: descriptors`, unit: '', slack: SLACK.count, value: readdirSync(`/proc/${pid}/fd`).length },
      { name: `${name}: child processes`, unit: '', slack: SLACK.count, value: descendantsOf(entry).length },
    );
    if (isServer) continue;
    const heapBytes = Number(await text(connect(join(lab.folder, `heap-${pid}.sock`))));
    readings.push({ name: `${name}: live heap`, unit: 'KiB', slack: SLACK.heapKib, value: heapBytes / 1024 });
  }
  return readings;
}

export async function readServer({ monitor }: WholeMesh): Promise<Reading[]> {
  const ask = async <Answer>(path: string): Promise<Answer> => (await (await fetch(monitor + path)).json()) as Answer;
  const { connections } = await ask<{ connections: { subscriptions_list?: string[] }[] }>('/connz?subs=1');
  const subjects = connections.flatMap(({ subscriptions_list = [] }) => subscriptions_list);
  // A worker listens for each bus that it keeps.
  const buses = subjects.filter((subject) => subject.startsWith('mesh.team.bus.')).length;
  const { subscriptions } = await ask<{ subscriptions: number }>('/varz');
  return [
    { name: 'nats-server: connections', unit: '', slack: SLACK.count, value: connections.length },
    { name: 'nats-server: subscriptions for buses', unit: '', cap: BUS_LIMITS.projects, value: buses },
    { name: 'nats-server: other subscriptions', unit: '', slack: SLACK.count, value: subscriptions - buses },
  ];
}
