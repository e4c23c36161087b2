import type { ServiceLine } from '@agent-cpr/client';
import { MeshError } from '@agent-cpr/protocol';
import { Turns } from '@agent-cpr/runtime';
import { mayDoAnything, projectKey, readBusParams, type BusCaller, type BusOp, type BusResult } from '@agent-cpr/teams';
import type { Received } from './requests.ts';
import type { Shelf } from './shelf.ts';

type Request = Received & { project: string };

/** Answers for whole projects: which exist, who keeps them, and their making and clearing. */
export class Keeper {
  readonly #name: string;
  readonly #mesh: ServiceLine;
  readonly #shelf: Shelf;
  readonly #onShelfChange: (key: string) => void;
  readonly #turns = new Turns();

  constructor(name: string, mesh: ServiceLine, shelf: Shelf, onShelfChange: (key: string) => void) {
    this.#name = name;
    this.#mesh = mesh;
    this.#shelf = shelf;
    this.#onShelfChange = onShelfChange;
  }

  placeOf(key: string): string {
    return `${this.#name}:${this.#shelf.pathOf(key)}`;
  }

  async carryOut(request: Request, caller: BusCaller): Promise<BusResult<BusOp>> {
    const { op, params, project } = request;
    const key = projectKey(project);
    if (op === 'clear') return this.inTurn(key, () => this.#clear(request, caller.login));
    const exists = this.#shelf.kindOf(key) !== undefined || (await this.inTurn(key, () => this.#find(request, caller)));
    if (op === 'project') return { project, db: exists ? this.placeOf(key) : null, exists };
    if (!exists)
      throw new MeshError('not_found', `no a2a project at '${project}'. run: a2a init --project '${project}'`);
    const engine = await this.#shelf.open(project, caller.login);
    return op === 'init' ? { project, db: this.placeOf(key) } : engine.handle(op, params, caller);
  }

  /** A project's claim and its file change together, and never two changes at once. */
  inTurn<Result>(key: string, work: () => Promise<Result>): Promise<Result> {
    return this.#turns.run(key, work);
  }

  /** A claim that cannot be given up now is given up when this worker is next asked for that project. */
  async discard(key: string): Promise<void> {
    await this.#shelf.remove(key);
    this.#onShelfChange(key);
    await this.#mesh.ask('claim-bus', { key, release: true });
  }

  /** Whether this worker has the project, after making it if the request does that. */
  async #find({ op, params, project }: Request, { login }: BusCaller): Promise<boolean> {
    const key = projectKey(project);
    if (this.#shelf.kindOf(key)) return true;
    const makes = op === 'init' || op === 'register';
    readBusParams(op, params);
    const claim = await this.#mesh.ask('claim-bus', { key, release: !makes });
    if (!claim)
      throw new MeshError('busy', `no orchestrator can say which worker keeps project '${project}' — run: cpr doctor`);
    if (claim.worker !== null && claim.worker !== this.#name)
      throw new MeshError(
        'busy',
        `project '${project}' is kept by worker ${claim.worker}, which does not answer — start it, or use another project`,
      );
    if (!makes) return false;
    if (claim.worker === null) throw new MeshError('busy', `project '${project}' was cleared meanwhile — try again`);
    await this.#shelf.add(project, 'project', login);
    this.#onShelfChange(key);
    return true;
  }

  async #clear(request: Request, login: string): Promise<BusResult<'clear'>> {
    const { project } = request;
    const key = projectKey(project);
    if (!(await this.#find(request, { login }))) return { project, cleared: false };
    if (!readBusParams('clear', request.params).yes)
      throw new MeshError('confirm_required', `refusing to clear project '${project}' without --yes`);
    if (!mayDoAnything(login)) {
      const { store } = (await this.#shelf.open(project, login)).context(login);
      if (!store.number('SELECT login = ? FROM bus', login))
        throw new MeshError(
          'forbidden',
          `only the operator, or the login that made project '${project}', may clear it`,
        );
    }
    if (this.#shelf.isInUse(key))
      throw new MeshError('forbidden', `project '${project}' is the bus of a running session — run: cpr team stop`);
    await this.discard(key);
    return { project, cleared: true };
  }
}
