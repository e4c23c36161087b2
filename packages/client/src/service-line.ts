import { setTimeout as sleep } from 'node:timers/promises';
import type { NatsConnection } from '@agent-cpr/bus';
import type { CallInput, CallResult, Verb } from '@agent-cpr/calls';
import type { Config } from '@agent-cpr/config';
import { MeshError, messageOf } from '@agent-cpr/protocol';
import type { Service } from '@agent-cpr/runtime';
import { letsStrangersCall, openServerError, RISKS, type ServiceKind } from './open-server.ts';
import { callOrchestrator } from './orchestrator-call.ts';

const FIRST_WAIT_MS = 1000;
/** Enough of them to outlast a failover. After that the leader is taken to be slow rather than gone. */
const SHORT_WAITS = 30;
const WAIT_MAX_MS = 15_000;
const FIRST_PAUSE_MS = 50;
const PAUSE_MAX_MS = 1000;

/** A service's line to the orchestrator. It is usable only once the server is known to keep strangers out. */
export class ServiceLine {
  readonly #kind: ServiceKind;
  readonly #service: Service;
  #connection: NatsConnection | undefined;
  #isUsable = false;
  #linkChanges = 0;
  #complaint: string | undefined;

  constructor(kind: ServiceKind, service: Service) {
    checkSender(kind, service.config);
    this.#kind = kind;
    this.#service = service;
  }

  get connection(): NatsConnection | undefined {
    return this.#isUsable ? this.#connection : undefined;
  }

  opened(connection: NatsConnection): void {
    this.down();
    this.#connection = connection;
  }

  down(): void {
    this.#isUsable = false;
    this.#linkChanges += 1;
  }

  /** The server is tried at each reconnect, since it may have come back with another config. */
  async up(onUsable: () => void): Promise<void> {
    this.down();
    const link = this.#linkChanges;
    while (link === this.#linkChanges) {
      try {
        const { config, isInsecure } = this.#service;
        const isOpen =
          !isInsecure && (await letsStrangersCall(this.#kind, config, this.#connection?.getServer() ?? ''));
        if (link !== this.#linkChanges) return;
        this.#isUsable = !isOpen;
        if (isOpen) this.#service.fail(openServerError(this.#kind, config));
        else onUsable();
        return;
      } catch (error) {
        this.#complain(
          `No ${RISKS[this.#kind].unit} runs until it is known that the server keeps strangers out. ${messageOf(error)}`,
        );
        await sleep(PAUSE_MAX_MS);
      }
    }
  }

  /** One try. Undefined when it brought no result. */
  ask<Name extends Verb>(
    verb: Name,
    params: CallInput<Name>,
    waitMs: number = WAIT_MAX_MS,
  ): Promise<CallResult<Name> | undefined> {
    return this.#call(verb, params, waitMs).catch(() => undefined);
  }

  /** Repeats a call that is safe to repeat until it is answered. Undefined when it is refused as malformed, or given up. */
  async insist<Name extends Verb>(
    verb: Name,
    params: CallInput<Name>,
    signal?: AbortSignal,
  ): Promise<CallResult<Name> | undefined> {
    let timeouts = 0;
    for (let pauseMs = FIRST_PAUSE_MS; !signal?.aborted; pauseMs = Math.min(2 * pauseMs, PAUSE_MAX_MS)) {
      try {
        return await this.#call(verb, params, timeouts < SHORT_WAITS ? FIRST_WAIT_MS : WAIT_MAX_MS);
      } catch (error) {
        const code = error instanceof MeshError ? error.code : undefined;
        if (code === 'bad_request') return undefined;
        if (code === 'timeout') timeouts += 1;
        else await sleep(pauseMs);
      }
    }
    return undefined;
  }

  /** One try, which throws a MeshError. A refusal is the caller's to report. */
  async call<Name extends Verb>(verb: Name, params: CallInput<Name>, waitMs?: number): Promise<CallResult<Name>> {
    const { connection } = this;
    if (!connection) throw new MeshError('no_server', 'The NATS server is away.');
    return callOrchestrator(connection, this.#service.config.name, verb, params, waitMs);
  }

  async #call<Name extends Verb>(verb: Name, params: CallInput<Name>, waitMs: number): Promise<CallResult<Name>> {
    const wasConnected = this.connection !== undefined;
    try {
      const result = await this.call(verb, params, waitMs);
      this.#complaint = undefined;
      return result;
    } catch (error) {
      if (wasConnected) this.#complain(messageOf(error));
      throw error;
    }
  }

  #complain(message: string): void {
    if (message !== this.#complaint) this.#service.log.warn(message);
    this.#complaint = message;
  }
}

function checkSender(kind: ServiceKind, { name, nats: { sender = name } }: Config): void {
  if (sender !== name)
    throw new MeshError('config', `This ${kind} is named ${name}, but its login sends as ${sender}.`, {
      nextStep: `${kind === 'worker' ? 'Runs' : 'Messages'} are offered by name and claimed by login. Use the key of ${name}, or start it with --name ${sender}.`,
    });
}
