import { ownProgram } from '@agent-cpr/proc';
import type { Figure } from '../figure.ts';
import type { CommandLine, Lab } from '../lab.ts';
import { startInitialisedAgent } from '../mesh.ts';
import { baselineFile, python } from '../programs.ts';
import { interleave, timeMs } from '../stats.ts';

const ROUNDS = 41;
const SIDES = ['cpr', 'node', 'asyncio', 'blocking'] as const;

export async function cli(lab: Lab): Promise<Figure[]> {
  const { mesh, env } = await startInitialisedAgent(lab, 'rune');
  const config = lab.write('config.json', JSON.stringify({ name: 'rune', nats: { servers: [mesh.url] } }));
  // Without -S, whatever is installed in site-packages could slow Python's start.
  const pythonPing = [python(), '-S', baselineFile('ping.py'), 'rune', '--config', config] as const;
  const commands: Record<(typeof SIDES)[number], CommandLine> = {
    cpr: [...ownProgram('cpr'), 'ping', 'rune'],
    node: [process.execPath, '-e', ''],
    asyncio: pythonPing,
    blocking: [...pythonPing, '--blocking'],
  };
  const tookMs = await interleave(ROUNDS, SIDES, (side) => timeMs(() => lab.run(commands[side], env)));

  const row = { name: '`cpr ping rune` with an nkey', unit: 'ms', ours: tookMs.cpr } as const;
  return [
    { ...row, baseline: { name: "`node -e ''`", value: tookMs.node }, goal: { of: 'ratio', is: 'at most', limit: 3 } },
    {
      ...row,
      baseline: { name: 'Python on asyncio', value: tookMs.asyncio },
      goal: { of: 'ratio', is: 'at most', limit: 0.8 },
    },
    { ...row, baseline: { name: 'Python on a socket', value: tookMs.blocking } },
  ];
}
