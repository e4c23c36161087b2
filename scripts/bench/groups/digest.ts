import { join } from 'node:path';
import { freePort } from '@agent-cpr/http';
import { ownProgram } from '@agent-cpr/proc';
import type { Figure } from '../figure.ts';
import type { Lab } from '../lab.ts';
import { interleave, median, timeMs } from '../stats.ts';

const SIZES = ['100', '1000'] as const;
const ROUNDS = 3;
const CONTAINERS = 20;
/** A full disk, a failed unit and an unhealthy container. */
const FINDINGS_PER_HOST = 3;

function factsOf(host: string): object {
  const containers = Array.from({ length: CONTAINERS }, (_, index) => ({
    ...{ name: `app-${index}`, image: 'nginx:1.27', state: 'running', health: index === 0 ? 'unhealthy' : 'healthy' },
    ports: [{ port: 80, protocol: 'tcp', host_address: '0.0.0.0', host_port: 8000 + index }],
    mounts: [{ source: `/srv/app-${index}`, destination: '/data' }],
  }));
  const disks = [{ path: '/', used_bytes: 9e10, free_bytes: 1e10 }];
  return { version: 1, host, collected_at: new Date().toISOString(), disks, failed_units: ['a.service'], containers };
}

/** The whole command, from its start to its written report. */
export async function digest(lab: Lab): Promise<Figure[]> {
  const NATS_URL = `nats://127.0.0.1:${await freePort()}`;
  const peak = lab.write('peak.cjs', "process.on('exit', () => console.log(process.resourceUsage().maxRSS));");
  for (const size of SIZES) {
    lab.write(`${size}/ops.yaml`, 'facts: { folder: facts }\ndigest: { skip: [jobs, gateways] }\n');
    for (let index = 0; index < Number(size); index++)
      lab.write(`${size}/facts/h${index}.json`, JSON.stringify(factsOf(`h${index}`)));
  }
  const peaksMib = { 100: [] as number[], 1000: [] as number[] };
  const tookMs = await interleave(ROUNDS, SIZES, (size) =>
    timeMs(async () => {
      const env = { NATS_URL, CPR_HOME: join(lab.folder, size), NODE_OPTIONS: `--require ${peak}` };
      const printed = await lab.run([...ownProgram('cpr'), 'ops', 'run', 'digest', '--json'], env);
      const [json = '', peakKib] = printed.split('\n');
      const { findings } = JSON.parse(json) as { findings: unknown[] };
      if (findings.length !== Number(size) * FINDINGS_PER_HOST)
        throw new Error(`The digest of ${size} hosts has ${findings.length} findings.`);
      peaksMib[size].push(Number(peakKib) / 1024);
    }),
  );
  const figure = (what: string, unit: Figure['unit'], few: number, many: number): Figure => ({
    name: `digest of 1,000 hosts, ${what}`,
    unit,
    ours: many,
    baseline: { name: '100 hosts', value: few },
    goal: { of: 'ratio', is: 'at most', limit: 10 },
  });
  return [
    figure('time', 'ms', tookMs[100], tookMs[1000]),
    figure('peak memory', 'MiB', median(peaksMib[100]), median(peaksMib[1000])),
  ];
}
