import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { freePort } from '@agent-cpr/http';
import { ownProgram } from '@agent-cpr/proc';
import type { Figure } from '../figure.ts';
import type { Lab } from '../lab.ts';
import { interleave, timeMs } from '../stats.ts';

const SIZES = ['small', 'large'] as const;
const BYTES = { small: 5e6, large: 50e6 };
const ROUNDS = 3;
const CONTROLS = 30;
const PEAK_RECORDER = `process.on('exit', () => require('fs').writeFileSync('peak', String(process.resourceUsage().maxRSS)));`;

export async function kubescape(lab: Lab): Promise<Figure[]> {
  const recorder = lab.write('peak.cjs', PEAK_RECORDER);
  const noServer = `nats://127.0.0.1:${await freePort()}`;
  const peakMib = { small: 0, large: 0 };
  const triage = async (size: (typeof SIZES)[number]): Promise<void> => {
    const env = { CPR_HOME: join(lab.folder, size), NATS_URL: noServer, NODE_OPTIONS: `--require ${recorder}` };
    await lab.run([...ownProgram('cpr'), 'ops', 'run', 'kubescape', '--input', `${size}.json`], env);
    peakMib[size] = Math.max(peakMib[size], Number(readFileSync(join(lab.folder, 'peak'), 'utf8')) / 1024);
  };
  for (const size of SIZES) {
    lab.write(`${size}.json`, scanOfSize(BYTES[size]));
    // The timed runs then have a baseline to compare with.
    await triage(size);
  }
  const tookMs = await interleave(ROUNDS, SIZES, (size) => timeMs(() => triage(size)));

  const row = (name: string, unit: Figure['unit'], values: typeof peakMib): Figure => ({
    name,
    unit,
    ours: values.large,
    baseline: { name: '5 MB', value: values.small },
    goal: { of: 'ratio', is: 'at most', limit: 10 },
  });
  return [row('triage of a 50 MB scan', 'ms', tookMs), row('its peak memory', 'MiB', peakMib)];
}

/** Deployments that each fail one control in five. */
function scanOfSize(bytes: number): string {
  const controls = Array.from({ length: CONTROLS }, (_, index) => {
    const status = index % 5 === 0 ? 'failed' : 'passed';
    const rules = [{ name: `rule-${index}`, status, subStatus: '' }];
    return { controlID: `C-${1000 + index}`, name: `Control ${index}`, severity: 'High', status: { status }, rules };
  });
  const length = Math.ceil(bytes / JSON.stringify(controls).length);
  const results = Array.from({ length }, (_, index) => ({
    resourceID: `apps/v1/shop/Deployment/app${index}`,
    controls,
  }));
  return JSON.stringify({ results });
}
