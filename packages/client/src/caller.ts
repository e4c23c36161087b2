import { setTimeout as sleep } from 'node:timers/promises';
import { exchange, newInbox } from '@agent-cpr/bus';
import { jobSubjects, pagesOf, tailReplySchema, type CallInput, type CallResult, type Verb } from '@agent-cpr/calls';
import {
  formatDuration,
  isRecord,
  MeshError,
  parseJson,
  subjects,
  type ErrorBody,
  type ErrorCode,
} from '@agent-cpr/protocol';
import type * as z from 'zod';
import type { CronOptions } from './cron/types.ts';
import type { Mesh } from './mesh.ts';
import { callOrchestrator, REFUSAL_ADVICE } from './orchestrator-call.ts';

import type { Router } from './router.ts';

const RETRY_FOR_MS = 10_000;
const PAUSE_MS = { first: 50, longest: 1000 };
const TAIL_WAIT_MS = 2000;
/** A second remove would report a missing job, and a second cancel could stop a later run. */
const UNREPEATABLE: readonly Verb[] = ['remove', 'cancel'];

function mayRetry(verb: Verb, code: ErrorCode, wasAnswered: boolean): boolean {
  // Without an orchestrator the call reached nobody. One that was there a moment ago is probably restarting.
  return code === 'no_daemon' ? wasAnswered : code === 'busy' && !UNREPEATABLE.includes(verb);
}

/** Calls the orchestrator and the workers as one sender. */
export class Caller {
  readonly #router: Router;
  readonly #sender: string;
  #wasAnswered = false;

  constructor(router: Router) {
    this.#router = router;
    this.#sender = router.jobsSender;
  }

  async call<Name extends Verb>(
    verb: Name,
    params: CallInput<Name>,
    { timeoutMs }: CronOptions = {},
  ): Promise<CallResult<Name>> {
    const giveUpAtMs = performance.now() + Math.min(timeoutMs ?? Infinity, RETRY_FOR_MS);
    for (let pauseMs = PAUSE_MS.first; ; pauseMs = Math.min(pauseMs * 2, PAUSE_MS.longest)) {
      const mesh = await this.#router.mesh();
      try {
        const result = await callOrchestrator(mesh.connection, this.#sender, verb, params, timeoutMs);
        this.#wasAnswered = true;
        return result;
      } catch (error) {
        if (!(error instanceof MeshError)) throw error;
        if (error.code === 'no_daemon' && !mesh.connection.info?.jetstream) throw noJetStream(mesh);
        if (!mayRetry(verb, error.code, this.#wasAnswered) || performance.now() + pauseMs > giveUpAtMs) throw error;
      }
      await sleep(pauseMs);
    }
  }

  pages<Name extends 'list' | 'export' | 'backup' | 'findings' | 'acks'>(
    verb: Name,
    options?: CronOptions,
  ): AsyncGenerator<CallResult<Name>> {
    return pagesOf((after) => this.call(verb, { after } as CallInput<Name>, options));
  }

  /** What a run in progress has printed from `offset` on, or undefined when its worker does not say. */
  async tail(worker: string, run: string, offset: number): Promise<z.infer<typeof tailReplySchema> | undefined> {
    const { connection } = await this.#router.mesh();
    const [subject, inbox] = [jobSubjects.tail(worker, this.#sender), newInbox(subjects.inbox(this.#sender))];
    const outcome = await exchange(connection, subject, inbox, { run, offset }, TAIL_WAIT_MS);
    return outcome.kind === 'reply' ? tailReplySchema.safeParse(parseJson(outcome.text)).data : undefined;
  }

  /** One request to a worker. Returns its reply, or throws a MeshError. */
  async askWorker<Reply>(
    worker: string,
    subjectOf: (worker: string, sender: string) => string,
    request: unknown,
    schema: z.ZodType<Reply>,
    timeoutMs: number,
  ): Promise<Reply> {
    const { connection } = await this.#router.mesh();
    const subject = subjectOf(worker, this.#sender);
    const outcome = await exchange(connection, subject, newInbox(subjects.inbox(this.#sender)), request, timeoutMs);
    const nextStep = `Check that it runs, and is of this version: \`cpr doctor\` on ${worker}'s host.`;
    switch (outcome.kind) {
      case 'refused':
        throw new MeshError('forbidden', `The NATS server does not let ${this.#sender} use ${subject}.`, {
          nextStep: REFUSAL_ADVICE,
        });
      case 'no_responders':
        throw new MeshError('no_daemon', `The worker ${worker} does not take that request.`, { nextStep });
      case 'timeout':
        throw new MeshError('timeout', `The worker ${worker} did not answer within ${formatDuration(timeoutMs)}.`, {
          nextStep,
        });
      case 'disconnected':
        throw new MeshError('no_server', `Lost the NATS server while waiting for ${worker}.`, {
          nextStep: 'cpr doctor',
        });
      case 'reply': {
        const reply = parseJson(outcome.text);
        if (isRefusal(reply)) throw MeshError.fromBody(reply.error);
        const read = schema.safeParse(reply);
        if (read.success) return read.data;
        throw new MeshError('foreign_reply', `The answer of the worker ${worker} has another form.`, { nextStep });
      }
    }
  }
}

function isRefusal(reply: unknown): reply is { error: ErrorBody } {
  return isRecord(reply) && isRecord(reply.error) && typeof reply.error.message === 'string';
}

function noJetStream({ config }: Mesh): MeshError {
  const servers = config.nats.servers.join(', ');
  return new MeshError(
    'no_daemon',
    `No orchestrator is connected, and the NATS server at ${servers} has no JetStream, where jobs are stored.`,
    {
      nextStep:
        'Add `jetstream { store_dir: "/var/lib/nats" }` to its config and restart it, then run `cpr serve orchestrator`.',
    },
  );
}
