import { connectBus } from '@agent-cpr/bus';
import { callerSettings } from '@agent-cpr/config';
import { MeshError } from '@agent-cpr/protocol';
import type { Mesh, MeshConfig } from './mesh.ts';
import { NatsTransport } from './nats-transport.ts';
import { routesTo, type Via } from './routes.ts';
import type { Call, Transport } from './transport.ts';

export interface LinkOptions {
  /** Whether to come back after losing the server. True by default. The first attempt is made once either way. */
  reconnect?: boolean;
  /** How long that first attempt may take. 5 seconds by default. */
  connectTimeoutMs?: number;
  /** The route of every call that names none. With any but `nats`, no server is needed. */
  via?: Via;
  /** Connect to NATS only when a call needs it, and again whenever the connection has been lost. */
  lazy?: boolean;
  /** For jobs and on routes other than NATS, the sender when the settings name none. */
  fallbackSender?: string;
}

type Link = Mesh & { transport: Transport };

/** Sends each call by its route, and opens a route when it is first used. */
export class Router {
  /** The label that daemons log for this caller. */
  readonly source: string;
  readonly provenSender: string | undefined;
  /** Calls about jobs have no plain subject, so they always name a sender. */
  readonly jobsSender: string;
  readonly #config: MeshConfig;
  readonly #options: LinkOptions;
  readonly #others = new Map<Via, Promise<Transport>>();
  #link: Promise<Link> | undefined;
  #isClosed = false;

  constructor(config: MeshConfig, options: LinkOptions) {
    this.#config = config;
    this.#options = options;
    this.provenSender = callerSettings(config).sender;
    this.jobsSender = this.provenSender ?? options.fallbackSender ?? 'operator';
    this.source = this.provenSender ?? config.name;
  }

  get isClosed(): boolean {
    return this.#isClosed;
  }

  async send(asked: Via | undefined, call: Call): Promise<string> {
    const via = asked ?? this.#options.via ?? 'nats';
    if (via === 'nats') return (await this.mesh()).transport.send(call);
    this.#requireOpen();
    const transport =
      this.#others.get(via) ??
      import('./once/transport.ts').then(({ OnceTransport }) => new OnceTransport(this.#config, via));
    this.#others.set(via, transport);
    return (await transport).send({
      ...call,
      sender: call.sender ?? this.provenSender ?? this.#options.fallbackSender,
    });
  }

  /** The one that was asked for, or else all that the config has. */
  routesTo(agent: string, asked: Via | undefined): Via[] {
    const via = asked ?? this.#options.via;
    return via ? [via] : routesTo(this.#config, agent);
  }

  async mesh(): Promise<Link> {
    if (!this.#link) this.#requireOpen();
    return (this.#link ??= this.#dial());
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    const link = await this.#link?.catch(() => undefined);
    const others = await Promise.all(this.#others.values());
    await Promise.all([link?.transport.close(), ...others.map((transport) => transport.close())]);
  }

  #requireOpen(): void {
    if (this.#isClosed) throw new MeshError('no_server', 'The client is closed. Nothing was sent.');
  }

  async #dial(): Promise<Link> {
    const config = this.#config;
    const login = callerSettings(config);
    const { lazy = false, reconnect = true, connectTimeoutMs } = this.#options;
    const forget = (): void => (this.#link = undefined);
    try {
      const label = `cpr client ${this.source}`;
      const connection = await connectBus(login, {
        label,
        timeoutMs: connectTimeoutMs,
        reconnect: reconnect && !lazy,
      });
      if (lazy) void connection.closed().then(forget);
      return { connection, config, transport: new NatsTransport(connection, login) };
    } catch (error) {
      forget();
      throw error;
    }
  }
}
