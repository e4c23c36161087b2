import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import type { Config } from '@agent-cpr/config';
import { childEnvironment, killTree, ownProgram, readProcess, startDetached } from '@agent-cpr/proc';
import { formatDuration, MeshError, parseJson } from '@agent-cpr/protocol';
import type { Agent } from '../agent.ts';
import type { Surroundings } from '../gateway/observer.ts';
import { resultOf } from '../outcomes.ts';
import { outcomeSchema } from '../state.ts';
import type { TaskName, Tasks } from './tasks.ts';

/** It holds secrets, so it travels on stdin and not in the arguments. */
export interface TaskMessage {
  task: TaskName;
  config: Config;
  surroundings: Surroundings;
  input: unknown;
}

type Input<Name extends TaskName> = Parameters<Tasks[Name]> extends [Agent, infer Given] ? Given : null;
type Output<Name extends TaskName> = Awaited<ReturnType<Tasks[Name]>>;

const READERS_PER_TASK_MAX = 4;
const readers = new Map<string, Promise<unknown>>();

/** Runs a task that only reads. Callers that ask the same at the same time share one process. */
export async function runReadTask<Name extends 'sessions' | 'preview-removal' | 'check-mcp'>(
  agent: Agent,
  task: Name,
  input: Input<Name>,
  timeoutMs: number,
): Promise<Output<Name>> {
  const key = `${task} ${JSON.stringify(input)}`;
  let reader = readers.get(key);
  if (!reader) {
    if ([...readers.keys()].filter((other) => other.startsWith(`${task} `)).length >= READERS_PER_TASK_MAX)
      throw new MeshError('busy', `${READERS_PER_TASK_MAX} requests of this kind are running already.`, {
        nextStep: 'Try again when they have ended.',
      });
    const [program, ...args] = ownProgram('task');
    const child = spawn(program, args, { env: childEnvironment() });
    const timer = setTimeout(() => {
      const process = readProcess(child.pid ?? 0);
      if (process) void killTree(process);
      child.emit(
        'error',
        new MeshError('failed', `${task} did not end within ${formatDuration(timeoutMs)}.`, {
          nextStep: "Check the host's load and disks.",
        }),
      );
    }, timeoutMs);
    reader = converse(child, agent, task, input).finally(() => {
      clearTimeout(timer);
      readers.delete(key);
    });
    readers.set(key, reader);
  }
  return (await reader) as Output<Name>;
}

/** Runs a repair in a process that outlives this one. Each of its steps has a deadline of its own. */
export async function runRepairTask<Name extends 'repair' | 'resume'>(
  agent: Agent,
  task: Name,
  input: Input<Name>,
): Promise<Output<Name>> {
  const { child } = await startDetached(ownProgram('task'), { env: childEnvironment(), stdio: 'pipe' });
  return (await converse(child, agent, task, input)) as Output<Name>;
}

async function converse(
  child: ChildProcess,
  { config, gateway }: Agent,
  task: TaskName,
  input: unknown,
): Promise<unknown> {
  const message: TaskMessage = { task, config, surroundings: gateway.observer.surroundings, input };
  const printed = { stdout: '', stderr: '' };
  child.stdout?.setEncoding('utf8').on('data', (text: string) => (printed.stdout += text));
  child.stderr
    ?.setEncoding('utf8')
    .on('data', (text: string) => (printed.stderr = (printed.stderr + text).slice(-4096)));
  child.stdin?.on('error', () => undefined).end(JSON.stringify(message));
  const [status, signal] = (await once(child, 'close')) as [number | null, string | null];
  const outcome = outcomeSchema.safeParse(parseJson(printed.stdout));
  if (outcome.success) return resultOf(outcome.data);
  const cause = /^\w*Error\b.*$/m.exec(printed.stderr)?.[0] ?? signal ?? `status ${status ?? ''}`;
  throw new MeshError('failed', `The process for this command ended without an answer (${cause}).`, {
    nextStep: 'Check free memory. After an upgrade of Node, reinstall agent-cpr.',
  });
}
