import { sleep } from '@agent-cpr/proc';
import type { Lab } from '../bench/lab.ts';
import { readDisk } from './disk.ts';
import { drive, type Tally } from './drive.ts';
import { LOAD_SETTINGS, prepareLoad } from './load.ts';
import { startWholeMesh } from './mesh.ts';
import { PROBE_FLAGS, readProcesses, readServer } from './processes.ts';
import { streamReader } from './streams.ts';
import { judgeAll, type Reading, type Verdict } from './verdict.ts';

const SAMPLES_MAX = 90;
const SAMPLE_GAP_MS_MIN = 2000;

export interface SoakResult {
  tallies: Tally[];
  verdicts: Verdict[];
}

export async function soak(lab: Lab, forMs: number, onSample: (sample: Reading[]) => void): Promise<SoakResult> {
  const mesh = await startWholeMesh(lab, { settings: LOAD_SETTINGS, nodeFlags: PROBE_FLAGS });
  const [readStreams, chores] = [await streamReader(mesh), await prepareLoad(mesh)];
  const takeSamples = async (): Promise<Reading[][]> => {
    const samples: Reading[][] = [];
    const count = Math.max(3, Math.min(SAMPLES_MAX, Math.floor(forMs / SAMPLE_GAP_MS_MIN)));
    for (const startMs = performance.now(); samples.length < count;) {
      // At a random moment of its slot, or each sample would meet the load in the same phase.
      await sleep(Math.max(0, startMs + ((samples.length + Math.random()) * forMs) / count - performance.now()));
      const sample = [...(await readProcesses(mesh)), ...(await readServer(mesh))];
      sample.push(...readDisk(mesh), ...(await readStreams()));
      samples.push(sample);
      onSample(sample);
    }
    return samples;
  };
  const [samples, tallies] = await Promise.all([takeSamples(), Promise.all(chores.map((one) => drive(one, forMs)))]);
  return { tallies, verdicts: judgeAll(samples) };
}
