import type { NatsConnection } from '@agent-cpr/bus';
import { JOB_LIMITS } from '@agent-cpr/calls';
import { MeshError, messageOf } from '@agent-cpr/protocol';
import {
  DiscardPolicy,
  jetstream,
  JetStreamApiError,
  jetstreamManager,
  type JetStreamClient,
  type JetStreamManager,
  type StreamConfig,
} from '@nats-io/jetstream';

const REQUEST_TIMEOUT_MS = 2000;
const MIB = 1024 * 1024;
const HISTORY_NS = JOB_LIMITS.historyDays * 86_400 * 1e9;
/** Older and newer servers have different codes for a lost compare-and-set. */
const WRONG_LAST_SEQUENCE = [10071, 10164];
const SILENT_AFTER_NS = 20e9;
const STREAM_NOT_FOUND = 10059;
/** Up to 2.9.20 a cluster compares before it has agreed on the order of writes, so several can win one race. */
const COMPARES_EARLY = /^2\.9\.(1?\d|20)\b/;

/** In each stream but the events, a subject is a key that holds one record. When history is full, the oldest goes. */
const STREAMS = {
  state: { max_msgs_per_subject: 1 },
  run: { max_msgs_per_subject: 1, max_age: HISTORY_NS, max_bytes: 256 * MIB },
  output: { max_msgs_per_subject: 1, max_age: HISTORY_NS, max_bytes: 512 * MIB },
  event: { max_age: HISTORY_NS, max_bytes: 64 * MIB },
  mail: { max_msgs_per_subject: 1, max_msgs: 200_000, max_bytes: 512 * MIB },
} satisfies Record<string, Partial<StreamConfig>>;

export type StreamName = keyof typeof STREAMS;
export const STREAM_NAMES = Object.keys(STREAMS) as StreamName[];

export interface Message {
  subject: string;
  seq: number;
  data: string;
}

export interface Extent {
  firstSeq: number;
  lastSeq: number;
  replicas: number;
  /** Differs when the stream has been made anew. */
  created: string;
}

const idOf = (name: StreamName): string => `cpr-${name}`;

/** The store, as plain reads and compare-and-set writes. It uses no consumers, so nothing has to be rebuilt after a failover. */
export class Streams {
  readonly #connection: NatsConnection;
  readonly #js: JetStreamClient;
  readonly #manager: JetStreamManager;

  private constructor(connection: NatsConnection, js: JetStreamClient, manager: JetStreamManager) {
    this.#connection = connection;
    this.#js = js;
    this.#manager = manager;
  }

  static async open(connection: NatsConnection): Promise<Streams> {
    const options = { timeout: REQUEST_TIMEOUT_MS };
    return new Streams(
      connection,
      jetstream(connection, options),
      await jetstreamManager(connection, { ...options, checkAPI: false }),
    );
  }

  /** Makes the streams that are missing, and adds replicas to those that have too few. */
  async ensure(replicas: number): Promise<void> {
    for (const name of STREAM_NAMES) {
      const { streams } = this.#manager;
      const found = await streams.info(idOf(name)).catch((error: unknown) => {
        if (error instanceof JetStreamApiError && error.code === STREAM_NOT_FOUND) return undefined;
        return unavailable(error);
      });
      // Direct gets stay off: they let a reader choose the body of a message that the server sends.
      const config = {
        name: idOf(name),
        subjects: [`store.${name}.>`],
        num_replicas: replicas,
        allow_direct: false,
        discard: DiscardPolicy.Old,
        ...STREAMS[name],
      };
      if (!found) await streams.add(config).catch(unavailable);
      // A server older than 2.10 may refuse; `cron status` then shows the count that there is.
      else if (found.config.num_replicas < replicas)
        await streams.update(idOf(name), { num_replicas: replicas }).catch(() => undefined);
    }
  }

  async extent(name: StreamName): Promise<Extent> {
    const { state, config, created } = await this.#manager.streams.info(idOf(name)).catch(unavailable);
    return {
      firstSeq: state.first_seq,
      lastSeq: state.last_seq,
      replicas: config.num_replicas,
      created,
    };
  }

  /** The servers whose copy is behind, and from which the stream's leader hears nothing. */
  async silentServers(name: StreamName): Promise<string[]> {
    const { cluster } = await this.#manager.streams.info(idOf(name)).catch(unavailable);
    // Without a leader, each server answers for itself, and calls all of them silent.
    return ((cluster?.leader && cluster.replicas) || [])
      .filter(({ current, active }) => !current && (active === 0 || active > SILENT_AFTER_NS))
      .map((replica) => replica.name);
  }

  get(name: StreamName, subject: string): Promise<Message | undefined> {
    return this.#read(name, { last_by_subj: subject });
  }

  /** The first message at or after `seq`. */
  from(name: StreamName, seq: number): Promise<Message | undefined> {
    return this.#read(name, { seq: Math.max(seq, 1), next_by_subj: `store.${name}.>` });
  }

  /** Returns the new sequence number, or undefined when the subject's last one was not `expectedSeq`. 0 expects none. */
  async put(subject: string, data: string, expectedSeq?: number): Promise<number | undefined> {
    const { cluster, version = '' } = this.#connection.info ?? {};
    // Ids are compared late enough. Later servers get none: they can keep the id of a write that failed.
    const msgID = expectedSeq && cluster && COMPARES_EARLY.test(version) ? `${subject} ${expectedSeq}` : undefined;
    const options = expectedSeq === undefined ? {} : { msgID, expect: { lastSubjectSequence: expectedSeq } };
    try {
      const { seq, duplicate } = await this.#js.publish(subject, data, options);
      return duplicate ? undefined : seq;
    } catch (error) {
      if (error instanceof JetStreamApiError && WRONG_LAST_SEQUENCE.includes(error.code)) return undefined;
      return unavailable(error);
    }
  }

  /** Removes a subject's record, unless it has been written since `seq`. */
  async remove(name: StreamName, subject: string, seq: number): Promise<void> {
    await this.#manager.streams.purge(idOf(name), { filter: subject, seq: seq + 1 }).catch(unavailable);
  }

  async #read(
    name: StreamName,
    query: Parameters<JetStreamManager['streams']['getMessage']>[1] & { next_by_subj?: string },
  ): Promise<Message | undefined> {
    const message = await this.#manager.streams.getMessage(idOf(name), query).catch(unavailable);
    return message ? { subject: message.subject, seq: message.seq, data: message.string() } : undefined;
  }
}

export class StoreUnavailable extends MeshError {
  constructor(detail: string, cause?: unknown) {
    super('busy', `The store cannot be used just now (${detail}).`, {
      nextStep:
        "Try again. If it lasts, check the NATS server's log and disk: after a full disk it needs a restart. " +
        'A cluster needs most of its servers up.',
      cause,
    });
  }
}

function unavailable(cause: unknown): never {
  // The client says this whenever nobody answers: in an election, too, and without a quorum.
  throw new StoreUnavailable(messageOf(cause).replace('jetstream is not enabled', 'JetStream does not answer'), cause);
}
