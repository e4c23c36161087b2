import { setMaxListeners } from 'node:events';
import { foreignEnvironment, run } from '@agent-cpr/proc';
import { commands, MeshError } from '@agent-cpr/protocol';
import type { MeshConfig } from '../mesh.ts';
import type { Call, Transport } from '../transport.ts';
import { planLaunch, type Launch, type OnceVia } from './command-lines.ts';
import { launchFailure } from './failure.ts';
import { findReply } from './find-reply.ts';

/** Added to a command's usual wait, for the login and the start of a process. */
const LAUNCH_MS = 15_000;
const RUNNING_MAX = 16;

/** Runs `agent-cpr NAME --once` for each call: here, over SSH or in a pod. */
export class OnceTransport implements Transport {
  readonly #settings: MeshConfig;
  readonly #via: OnceVia;
  readonly #closing = new AbortController();
  /** Agents whose route is known to end at that agent. */
  readonly #identified = new Set<string>();
  readonly #queued: (() => void)[] = [];
  #running = 0;

  constructor(settings: MeshConfig, via: OnceVia) {
    this.#settings = settings;
    this.#via = via;
    setMaxListeners(RUNNING_MAX, this.#closing.signal);
  }

  async send(call: Call): Promise<string> {
    const launch = planLaunch(this.#settings, this.#via, call.agent, call.sender);
    if (this.#running < RUNNING_MAX) this.#running += 1;
    else await new Promise<void>((resolve) => this.#queued.push(resolve));
    try {
      // A forced command ignores the name that it is sent, so learn who answers before changing anything.
      if (call.mutates && this.#via !== 'local' && !this.#identified.has(call.agent))
        await this.#exchange(launch, pingBefore(call));
      return await this.#exchange(launch, call);
    } finally {
      const next = this.#queued.shift();
      if (next) next();
      else this.#running -= 1;
    }
  }

  close(): Promise<void> {
    this.#closing.abort();
    return Promise.resolve();
  }

  async #exchange(launch: Launch, call: Call): Promise<string> {
    const [program, ...args] = launch.argv;
    const { signal } = this.#closing;
    if (signal.aborted) throw new MeshError('no_server', 'The client is closed. Nothing was sent.');
    const timeoutMs = call.timeoutMs + (call.isPatient ? 0 : LAUNCH_MS);
    const env = this.#via === 'local' ? undefined : foreignEnvironment();
    const ran = await run(program, args, { input: `${JSON.stringify(call.request)}\n`, timeoutMs, signal, env });
    const reply = findReply(ran.stdout, call.request.command);
    if (!reply) throw launchFailure(launch, ran, call, timeoutMs);
    if (reply.agent !== call.agent)
      throw new MeshError(
        'no_daemon',
        `The ${this.#via} route to ${call.agent} ends at another agent, ${reply.agent.slice(0, 64)}.`,
        {
          nextStep: `Check peers.${call.agent}.${this.#via}, and any forced command on ${launch.place}.`,
        },
      );
    this.#identified.add(call.agent);
    return reply.text;
  }
}

function pingBefore(call: Call): Call {
  const timeoutMs = call.isPatient ? call.timeoutMs : commands.ping.timeoutMs;
  return { ...call, request: { command: 'ping', params: {}, source: call.request.source }, timeoutMs, mutates: false };
}
