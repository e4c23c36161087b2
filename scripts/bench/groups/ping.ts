import { subjects } from '@agent-cpr/protocol';
import type { Figure } from '../figure.ts';
import type { Lab } from '../lab.ts';
import { startAgent, startMesh } from '../mesh.ts';
import { pingOnce, sendPings } from '../pings.ts';
import { baselineFile, python } from '../programs.ts';
import { interleave, median, timeMs } from '../stats.ts';

const RESPONDERS = ['rune', 'echo', 'python'] as const;
const LATENCY = { rounds: 100, pings: 100 };
const RATE = { rounds: 21, pings: 10_000, inFlight: 64 };

export async function ping(lab: Lab): Promise<Figure[]> {
  const mesh = await startMesh(lab);
  lab.start([process.execPath, baselineFile('echo.mjs'), mesh.url, subjects.recovery('echo')]);
  lab.start([python(), baselineFile('responder.py'), mesh.url, subjects.recovery('python')]);
  await startAgent(mesh, 'rune');
  for (const name of RESPONDERS) await lab.waitFor(name, () => pingOnce(mesh, name));

  const rates = await interleave(RATE.rounds, RESPONDERS, async (name) => {
    const tookMs = await timeMs(() => sendPings(mesh, name, RATE.pings, RATE.inFlight));
    return (RATE.pings / tookMs) * 1000;
  });
  const p50 = await interleave(LATENCY.rounds, RESPONDERS, async (name) => {
    const tripsMs: number[] = [];
    while (tripsMs.length < LATENCY.pings) tripsMs.push(await timeMs(() => pingOnce(mesh, name)));
    return median(tripsMs);
  });

  const trip = { name: 'ping round trip, p50', unit: 'ms', ours: p50.rune } as const;
  const rate = { name: `pings per second, ${RATE.inFlight} in flight`, unit: '/s', ours: rates.rune } as const;
  return [
    { ...trip, baseline: { name: 'bare echo', value: p50.echo }, goal: { of: 'ratio', is: 'at most', limit: 1.2 } },
    { ...trip, baseline: { name: 'Python', value: p50.python }, goal: { of: 'ratio', is: 'below', limit: 1 } },
    { ...rate, baseline: { name: 'bare echo', value: rates.echo }, goal: { of: 'ratio', is: 'at least', limit: 0.65 } },
    { ...rate, baseline: { name: 'Python', value: rates.python }, goal: { of: 'ratio', is: 'above', limit: 1 } },
  ];
}
