import { execFileSync } from 'node:child_process';
import { availableParallelism, cpus, loadavg, totalmem } from 'node:os';
import { EXIT, MeshError, messageOf } from '@agent-cpr/protocol';
import { isMet, type Benchmark, type Figure } from './figure.ts';
import { ask } from './groups/ask.ts';
import { bus } from './groups/bus.ts';
import { cli } from './groups/cli.ts';
import { database } from './groups/database.ts';
import { digest } from './groups/digest.ts';
import { failover } from './groups/failover.ts';
import { fleet } from './groups/fleet.ts';
import { healing } from './groups/healing.ts';
import { history } from './groups/history.ts';
import { hostile } from './groups/hostile.ts';
import { idle } from './groups/idle.ts';
import { kubescape } from './groups/kubescape.ts';
import { lateness } from './groups/lateness.ts';
import { memory } from './groups/memory.ts';
import { messages } from './groups/messages.ts';
import { ping } from './groups/ping.ts';
import { restraint } from './groups/restraint.ts';
import { scale } from './groups/scale.ts';
import { tasks } from './groups/tasks.ts';
import { burst, throughput } from './groups/throughput.ts';
import { web } from './groups/web.ts';
import { Lab } from './lab.ts';
import { natsServer, python } from './programs.ts';
import { tableOf, type Row } from './table.ts';

/** The groups, under the headings of docs/performance.md. */
const AREAS: Record<string, Record<string, Benchmark>> = {
  Recovery: { ping, cli, memory, database, healing, fleet, restraint },
  Jobs: { lateness, burst, throughput, failover, scale, history },
  'The bus': { bus },
  'Peer messages': { ask, messages, tasks },
  'The ops crew': { digest, kubescape },
  'The web page': { web },
  'Hostile text': { hostile },
  'An idle mesh': { idle },
};
const GROUPS = Object.values(AREAS).flatMap((groups) => Object.keys(groups));

const names = process.argv.slice(2);
const unknown = names.find((name) => !GROUPS.includes(name));
if (unknown !== undefined) {
  console.error(`There is no benchmark ${JSON.stringify(unknown)}. Use any of: ${GROUPS.join(', ')}.`);
  process.exit(EXIT.usage);
}

const tables: string[] = [];
const loads: number[] = [];
for (const [area, groups] of Object.entries(AREAS)) {
  const rows: Row[] = [];
  for (const [group, benchmark] of Object.entries(groups)) {
    if (names.length > 0 && !names.includes(group)) continue;
    console.error(`Measuring ${group}.`);
    rows.push(...(await measure(group, benchmark)).map((figure) => ({ ...figure, group })));
    loads.push(loadavg()[0] ?? 0);
  }
  if (rows.length > 0) tables.push(`### ${area}\n\n${tableOf(rows, process.stdout.isTTY)}`);
  if (rows.some((row) => row.goal && !isMet(row, row.goal))) process.exitCode = EXIT.failed;
}
if (tables.length > 0) console.log(`\n${await machine(Math.max(...loads))}\n\n${tables.join('\n\n')}`);
process.exit();

async function measure(name: string, benchmark: Benchmark): Promise<Figure[]> {
  const lab = new Lab();
  const interrupt = (): void => void lab.close().finally(() => process.exit(130));
  process.on('SIGINT', interrupt).on('SIGTERM', interrupt);
  try {
    return await benchmark(lab);
  } catch (error) {
    console.error(`${name} failed: ${messageOf(error)} ${(error instanceof MeshError && error.nextStep) || ''}`);
    process.exitCode = EXIT.failed;
    return [];
  } finally {
    await lab.close();
    process.off('SIGINT', interrupt).off('SIGTERM', interrupt);
  }
}

async function machine(load: number): Promise<string> {
  const versionOf = (program: string): string => execFileSync(program, ['--version'], { encoding: 'utf8' }).trim();
  return [
    `Measured on ${availableParallelism()} cores of ${cpus()[0]?.model ?? process.arch} with ${Math.round(totalmem() / 2 ** 30)} GiB, at a load average of up to ${load.toFixed(1)},`,
    `with Node ${process.version}, ${versionOf(await natsServer()).replace(':', '')} and ${versionOf(python())}.`,
  ].join('\n');
}
