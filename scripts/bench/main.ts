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
import { tableOf } from './table.ts';

const BENCHMARKS: Record<string, Benchmark> = {
  ...{ ping, cli, memory, database, healing, fleet, restraint },
  ...{ lateness, burst, throughput, failover, scale, history, bus },
  ...{ ask, messages, tasks },
  ...{ digest, kubescape, web },
};

const names = process.argv.slice(2);
const unknown = names.find((name) => !Object.hasOwn(BENCHMARKS, name));
if (unknown !== undefined) {
  console.error(`There is no benchmark ${JSON.stringify(unknown)}. Use any of: ${Object.keys(BENCHMARKS).join(', ')}.`);
  process.exit(EXIT.usage);
}

const figures: Figure[] = [];
const loads: number[] = [];
for (const [name, benchmark] of Object.entries(BENCHMARKS)) {
  if (names.length > 0 && !names.includes(name)) continue;
  console.error(`Measuring ${name}.`);
  figures.push(...(await measure(name, benchmark)));
  loads.push(loadavg()[0] ?? 0);
}
if (figures.length > 0) console.log(`\n${tableOf(figures)}\n\n${await machine(Math.max(...loads))}`);
if (figures.some((figure) => figure.goal && !isMet(figure, figure.goal))) process.exitCode = EXIT.failed;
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
    `${availableParallelism()} cores of ${cpus()[0]?.model ?? process.arch}, ${Math.round(totalmem() / 2 ** 30)} GiB, load average up to ${load.toFixed(1)}`,
    `Node ${process.version}, ${versionOf(await natsServer())}, ${versionOf(python())}`,
  ].join('\n');
}
