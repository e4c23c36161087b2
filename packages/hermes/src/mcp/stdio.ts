import { spawn, type ChildProcessWithoutNullStreams } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { ReadBuffer, serializeMessage } from '@modelcontextprotocol/sdk/shared/stdio.js';
import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js';
import type { JSONRPCMessage } from '@modelcontextprotocol/sdk/types.js';
import {
  allPids,
  descendantsOf,
  environmentOf,
  isAlive,
  pollUntil,
  readProcess,
  signalGroup,
  signalProcess,
  type ProcessId,
} from '@agent-cpr/proc';
import { systemCodeOf } from '@agent-cpr/protocol';
import { McpFailure } from './failure.ts';
import type { Launch } from './plan.ts';

const MARK = 'AGENT_CPR_MCP_CHECK';
const STDERR_CHARS_MAX = 16 * 1024;
const STDOUT_BYTES_MAX = 16 * 1024 * 1024;
const LAST_WORDS_MS = 300;
const GRACE_MS = 700;
const KILL_WAIT_MS = 1000;

/** The SDK's own stdio transport adds this process's variables, hides the exit status and ends only the first process. */
export class ServerProcess implements Transport {
  onclose?: () => void;
  onmessage?: (message: JSONRPCMessage) => void;
  readonly #launch: Launch;
  readonly #fail: (failure: McpFailure) => void;
  readonly #mark = randomUUID();
  #child: ChildProcessWithoutNullStreams | undefined;
  #root: ProcessId | undefined;
  #closing: Promise<void> | undefined;
  #stderr = '';
  #stdoutBytes = 0;
  /** It wrote something that is no MCP message where only those belong. */
  printedNoise = false;

  constructor(launch: Launch, fail: (failure: McpFailure) => void) {
    this.#launch = launch;
    this.#fail = fail;
  }

  get stderrLines(): string[] {
    // A line cut at its start could hold half a secret.
    return this.#stderr.split('\n').slice(this.#stderr.length >= STDERR_CHARS_MAX ? 1 : 0);
  }

  start(): Promise<void> {
    const { program, args, env, cwd } = this.#launch;
    const child = spawn(program, args, { env: { ...env, [MARK]: this.#mark }, cwd, detached: true });
    this.#child = child;
    this.#root = child.pid === undefined ? undefined : readProcess(child.pid);
    const messages = new ReadBuffer({ maxBufferSize: STDOUT_BYTES_MAX });
    child.on('error', (error) => this.#fail(cannotStart(program, error)));
    child.stdin.on('error', () => undefined);
    child.stdout.on('data', (chunk: Buffer) => this.#receive(messages, chunk));
    child.stderr.setEncoding('utf8').on('data', (text: string) => {
      this.#stderr = (this.#stderr + text).slice(-STDERR_CHARS_MAX);
    });
    child.on('exit', (status, signal) => {
      const ending = signal ? `was ended by ${signal}` : `exited with status ${String(status)}`;
      const nextStep = 'Check its args and env: Hermes passes on no other variables than PATH, HOME and a few basics.';
      const report = (): void => this.#fail(new McpFailure('exited', `It ${ending} before it answered.`, nextStep));
      child.on('close', report);
      // A process that it left behind can keep the pipes open.
      setTimeout(report, LAST_WORDS_MS).unref();
    });
    return Promise.resolve();
  }

  send(message: JSONRPCMessage): Promise<void> {
    this.#child?.stdin.write(serializeMessage(message));
    return Promise.resolve();
  }

  close(): Promise<void> {
    return (this.#closing ??= this.#endAll());
  }

  #receive(messages: ReadBuffer, chunk: Buffer): void {
    this.#stdoutBytes += chunk.length;
    if (this.#stdoutBytes > STDOUT_BYTES_MAX) {
      this.#fail(new McpFailure('protocol', 'It printed over 16 MiB.', 'Check that its command is an MCP server.'));
      return;
    }
    messages.append(chunk);
    while (true) {
      try {
        const message = messages.readMessage();
        if (!message) return;
        this.onmessage?.(message);
      } catch {
        this.printedNoise = true;
      }
    }
  }

  async #endAll(): Promise<void> {
    const root = this.#root;
    if (root) {
      const members = await this.#members(root);
      this.#child?.stdin.end();
      for (const member of members) signalProcess(member, 'SIGTERM');
      await pollUntil(() => !members.some(isAlive), GRACE_MS);
      await pollUntil(async () => {
        members.push(...(await this.#members(root)));
        signalGroup(root.pid, 'SIGKILL');
        return members.filter((member) => signalProcess(member, 'SIGKILL')).length === 0;
      }, KILL_WAIT_MS);
    }
    for (const pipe of this.#child?.stdio ?? []) pipe?.destroy();
    this.onclose?.();
  }

  /** The mark in the environment finds those that have left both the tree and the process group. */
  async #members(root: ProcessId): Promise<ProcessId[]> {
    const members = isAlive(root) ? [root, ...descendantsOf(root)] : [];
    for (const pid of allPids()) {
      const entry = readProcess(pid);
      if (entry && entry.startTicks >= root.startTicks && (await environmentOf(entry.pid))?.[MARK] === this.#mark)
        members.push(entry);
    }
    return members;
  }
}

function cannotStart(program: string, error: unknown): McpFailure {
  return new McpFailure(
    'missing_binary',
    `${program} is there but cannot be started (${systemCodeOf(error) ?? 'unknown error'}).`,
    "Check that the interpreter on its #! line, and the gateway's working folder, still exist.",
  );
}
