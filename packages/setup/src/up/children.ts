import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync } from 'node:fs';
import { tailLines } from '@agent-cpr/files';
import {
  findSystemProgram,
  KILL_WAIT_MS,
  killTree,
  pollUntil,
  readProcess,
  run,
  signalProcess,
  waitForExit,
  type Environment,
  type ProcessId,
} from '@agent-cpr/proc';
import { MeshError } from '@agent-cpr/protocol';
import { LOG_LINES, readableLogLine } from '../daemon-log.ts';

const STOP_GRACE_MS = 5000;
const START_TIMEOUT_MS = 60_000;
const TIE = ['--pdeathsig', 'TERM', '--'];

export interface ChildSpec {
  /** Such as "the NATS server". */
  label: string;
  command: readonly string[];
  env: Environment;
  logFile: string;
  stopGraceMs?: number;
  /** Whether what runs below it goes too, if it has to be killed. */
  ownsTree?: boolean;
}

export interface Child extends ChildSpec, ProcessId {
  /** How it ended, once it has. */
  ending: string | undefined;
  ended: Promise<void>;
}

/** The processes of one `cpr up`. */
export class Children {
  readonly #signal: AbortSignal;
  readonly #tie: string[];
  readonly #started: Child[] = [];

  private constructor(signal: AbortSignal, tie: string[]) {
    this.#signal = signal;
    this.#tie = tie;
  }

  /** With setpriv, the kernel ends each child even when this process is killed. BusyBox's lacks the flag. */
  static async tiedToThisProcess(signal: AbortSignal): Promise<Children> {
    const setpriv = findSystemProgram('setpriv');
    const works = setpriv && (await run(setpriv, [...TIE, '/bin/true'], { timeoutMs: 5000 })).ok;
    return new Children(signal, works ? [setpriv, ...TIE] : []);
  }

  async start(spec: ChildSpec): Promise<Child> {
    this.#signal.throwIfAborted();
    const [program = '', ...args] = [...this.#tie, ...spec.command];
    const log = openSync(spec.logFile, 'w', 0o600);
    // In its own session it gets no Ctrl-C, so the stop happens in order.
    const spawned = spawn(program, args, { env: spec.env, stdio: ['ignore', log, log], detached: true });
    closeSync(log);
    await once(spawned, 'spawn');
    const pid = spawned.pid ?? 0;
    const child: Child = {
      ...spec,
      pid,
      startTicks: readProcess(pid)?.startTicks ?? 0,
      ending: undefined,
      ended: once(spawned, 'exit').then(() => {
        child.ending = spawned.signalCode
          ? `was ended by ${spawned.signalCode}`
          : `exited with status ${String(spawned.exitCode)}`;
      }),
    };
    this.#started.push(child);
    return child;
  }

  /** Waits until `problemOf` finds none. Throws when the child ends first, or takes too long. */
  async awaitReady(
    child: Child,
    problemOf: () => Promise<string | undefined>,
    timeoutMs: number = START_TIMEOUT_MS,
  ): Promise<void> {
    let problem: string | undefined;
    const isReady = await pollUntil(
      async () => {
        this.#signal.throwIfAborted();
        if (child.ending) throw await failureOf(child, child.ending);
        problem = await problemOf();
        return problem === undefined;
      },
      timeoutMs,
      50,
    );
    if (!isReady) throw await failureOf(child, `was not ready in ${timeoutMs / 1000} s (${problem ?? ''})`);
  }

  pidOf(label: string): number {
    const child = this.#started.find((started) => started.label === label);
    if (!child) throw new Error(`Nothing was started as ${label}.`);
    return child.pid;
  }

  /** Last started, first stopped. As a rule only the child itself is killed: a real gateway may be running below a daemon. */
  async stop(): Promise<void> {
    for (const child of this.#started.toReversed()) {
      signalProcess(child, 'SIGTERM');
      signalProcess(child, 'SIGCONT');
      if (await waitForExit(child, child.stopGraceMs ?? STOP_GRACE_MS)) continue;
      if (child.ownsTree) await killTree(child);
      signalProcess(child, 'SIGKILL');
      await waitForExit(child, KILL_WAIT_MS);
    }
  }
}

export async function failureOf(child: Child, what: string): Promise<MeshError> {
  const log = ((await tailLines(child.logFile, LOG_LINES)) ?? []).map(readableLogLine);
  return new MeshError('failed', `Stopped, because ${child.label} ${what}.`, {
    log,
    nextStep: `Its whole log is in ${child.logFile}.`,
  });
}

/** Fails only once all have ended, so that none goes on starting processes behind the stop. */
export async function allStarted(starts: Promise<Child>[]): Promise<Child[]> {
  await Promise.allSettled(starts);
  return Promise.all(starts);
}
