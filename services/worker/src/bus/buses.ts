import { join } from 'node:path';
import type { ServiceLine } from '@agent-cpr/client';
import { MeshError, messageOf } from '@agent-cpr/protocol';
import type { Service } from '@agent-cpr/runtime';
import { projectKey, projectNameFault, SUPERVISOR_LOGIN } from '@agent-cpr/teams';
import { workerFolder } from '../worker.ts';
import { Keeper } from './keeper.ts';
import { Line } from './line.ts';
import { sessionBus, type SessionBus } from './session-bus.ts';
import { Shelf } from './shelf.ts';

/** The a2a projects that this worker keeps. */
export class Buses {
  readonly #service: Service;
  readonly #mesh: ServiceLine;
  readonly #shelf: Shelf;
  readonly #keeper: Keeper;
  #line: Line | undefined;

  constructor(service: Service, mesh: ServiceLine) {
    this.#service = service;
    this.#mesh = mesh;
    this.#shelf = new Shelf(join(workerFolder(service.config), 'buses'));
    this.#keeper = new Keeper(service.config.name, mesh, this.#shelf, (key) => this.#serve(key));
  }

  /** Starts serving over NATS, once the worker has accepted the server. */
  up(): void {
    this.down();
    const { connection } = this.#mesh;
    if (!connection) return;
    this.#line = new Line(connection, this.#service.config.name, this.#keeper);
    for (const key of this.#shelf.keys) this.#serve(key);
    void this.#dropOldHistory();
  }

  down(): void {
    this.#line?.close();
    this.#line = undefined;
  }

  /** The name must be new for each session, and hold no / or \. Needs neither NATS nor the orchestrator. */
  async forSession(name: string): Promise<SessionBus> {
    const key = projectKey(name);
    const engine = await this.#keeper.inTurn(key, async () => {
      const kind = this.#shelf.kindOf(key);
      const fault = kind === 'project' ? 'an a2a project has that name' : projectNameFault(name);
      if (fault) throw new MeshError('failed', `The session's bus cannot be named ${name}: ${fault}.`);
      return kind ? this.#shelf.open(name, SUPERVISOR_LOGIN) : this.#shelf.add(name, 'session', SUPERVISOR_LOGIN);
    });
    const bus = sessionBus(engine, this.#keeper.placeOf(key), () => this.#shelf.setInUse(key, false));
    this.#shelf.setInUse(key, true);
    this.#serve(key);
    void this.#mesh.ask('claim-bus', { key });
    void this.#dropOldHistory();
    return bus;
  }

  #serve(key: string): void {
    this.#line?.setServed(key, this.#shelf.kindOf(key) !== undefined);
  }

  async #dropOldHistory(): Promise<void> {
    try {
      for (const key of this.#shelf.outdated(Date.now()))
        await this.#keeper.inTurn(key, () => this.#keeper.discard(key));
    } catch (error) {
      this.#service.log.warn(`An old session's bus was not removed: ${messageOf(error)}`);
    }
  }
}
