import { connectBus, exchange, newInbox, type NatsConnection } from '@agent-cpr/bus';
import {
  opsSubjects,
  type CallInput,
  type CallResult,
  type GateReply,
  type GateRequest,
  type GateResult,
  type Verb,
} from '@agent-cpr/calls';
import { callOrchestrator } from '@agent-cpr/client';
import { callerSettings, OPERATOR, type Config } from '@agent-cpr/config';
import { sleep } from '@agent-cpr/proc';
import { isRecord, MeshError, parseJson, subjects } from '@agent-cpr/protocol';

const GATE_WAIT_MS = 120_000;
const BUSY_TRIES = 20;
const BUSY_PAUSE_MS = 250;

/** A run's line to the mesh. It dials when it is first used, so an agent that needs no server works without one. */
export class OpsLine {
  readonly #config: Config;
  readonly #sender: string;
  #dialled: Promise<NatsConnection> | undefined;

  constructor(config: Config) {
    this.#config = config;
    this.#sender = callerSettings(config).sender ?? OPERATOR;
  }

  async connection(): Promise<NatsConnection> {
    const dialled = (this.#dialled ??= connectBus(callerSettings(this.#config), { label: 'cpr ops' }));
    if (!(await dialled).isClosed()) return dialled;
    if (this.#dialled === dialled) this.#dialled = undefined;
    return this.connection();
  }

  /** Not the client's `Caller`, which waits for an orchestrator that has gone: a run has its own record to go by. */
  async call<Name extends Verb>(verb: Name, params: CallInput<Name>): Promise<CallResult<Name>> {
    for (let tries = 1; ; tries += 1) {
      try {
        return await callOrchestrator(await this.connection(), this.#sender, verb, params);
      } catch (error) {
        if (!(error instanceof MeshError && error.code === 'busy') || tries === BUSY_TRIES) throw error;
      }
      await sleep(BUSY_PAUSE_MS);
    }
  }

  async askGate(gate: string, request: GateRequest): Promise<GateResult> {
    const [subject, inbox] = [opsSubjects.gate(gate, this.#sender), newInbox(subjects.inbox(this.#sender))];
    const outcome = await exchange(await this.connection(), subject, inbox, request, GATE_WAIT_MS);
    if (outcome.kind === 'refused')
      throw new MeshError('forbidden', `The NATS server does not let ${this.#sender} ask the gate ${gate}.`, {
        nextStep: 'cpr doctor',
      });
    const reply = outcome.kind === 'reply' ? parseJson(outcome.text) : undefined;
    if (!isRecord(reply) || !isRecord(reply.ok ? reply.result : reply.error))
      throw new MeshError('no_daemon', `The gate ${gate} does not answer.`, {
        nextStep: `Check its name, and start it: \`cpr serve gate ${gate}\`.`,
      });
    const known = reply as GateReply;
    if (known.ok) return known.result;
    throw MeshError.fromBody(known.error);
  }

  async close(): Promise<void> {
    await this.#dialled?.then((connection) => connection.close()).catch(() => undefined);
  }
}
