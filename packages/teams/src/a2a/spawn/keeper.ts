import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { writeSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { runTree, type TreeResult } from '@agent-cpr/proc';
import { wrongUse } from '../failure.ts';
import { readStdin, STDERR, STDOUT } from '../stdio.ts';
import { KIT_FILE_BYTES_MAX, type Plan } from './plan.ts';

// The keeper is the agent's parent. The pid that callers get is the agent's own, so that the keeper
// is still there to end the agent's children after a `kill -9`.

export const KEEPER_FLAG = '--keep';
const PLAN_BYTES_MAX = 16 * KIT_FILE_BYTES_MAX;

/** Starts a keeper, which outlives this process, and returns the pid of its agent. */
export async function startKeeper(plan: Plan, logDescriptor: number): Promise<number> {
  const launcher = join(dirname(fileURLToPath(import.meta.url)), 'launch.cjs');
  const keeper = spawn(process.execPath, [launcher, 'a2a-spawn', KEEPER_FLAG], {
    detached: true,
    stdio: ['pipe', 'pipe', logDescriptor],
  });
  let answer = 'the agent did not start — see its log';
  keeper.on('error', (error) => (answer = error.message));
  keeper.stdin?.on('error', () => undefined).end(JSON.stringify(plan));
  if (keeper.stdout)
    for await (const line of createInterface({ input: keeper.stdout })) {
      answer = line;
      break;
    }
  if (!/^\d+$/.test(answer)) throw wrongUse(answer);
  return Number(answer);
}

/** A full disk or a caller who has left must not end the keeper. */
function tell(descriptor: number, text: string): void {
  try {
    writeSync(descriptor, text);
  } catch {
    // There is nowhere else to say it.
  }
}

/** Runs the plan on stdin to its end. Stdout gets the pid or why there is none; stderr is the log. */
export async function keep(): Promise<void> {
  const { timeoutS, ...plan } = JSON.parse((await readStdin(PLAN_BYTES_MAX)) ?? '') as Plan;
  const stop = new AbortController();
  for (const signal of ['SIGTERM', 'SIGINT']) process.on(signal, () => stop.abort());
  process.on('SIGHUP', () => undefined);
  const log = (text: string): void => tell(STDERR, text);
  const result = await runTree({
    ...plan,
    marker: randomUUID(),
    timeoutMs: (timeoutS ?? Infinity) * 1000,
    signal: stop.signal,
    onStarted: ({ pid }) => tell(STDOUT, `${pid}\n`),
    onStdout: log,
    onStderr: log,
  });
  if (result.ending === 'not_started') tell(STDOUT, `${result.error}\n`);
  log(`a2a-spawn: ${[describeEnd(result, timeoutS), result.error].filter(Boolean).join(' ')}\n`);
}

function describeEnd({ ending, exitCode, signal }: TreeResult, timeoutS: number | undefined): string {
  if (ending === 'not_started') return 'the agent did not start.';
  if (ending === 'timeout') return `the agent was ended at its time limit${timeoutS ? ` of ${timeoutS} s` : ''}.`;
  if (ending === 'aborted') return 'the agent was stopped.';
  return signal ? `the agent was ended by ${signal}.` : `the agent exited with status ${exitCode}.`;
}
