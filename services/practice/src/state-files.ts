import { readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readProcess, tryLock, type Lock } from '@agent-cpr/proc';
import { isRecord, MeshError, parseJson } from '@agent-cpr/protocol';
import { utcTime } from './clock.ts';

export function readJsonObject(path: string): Record<string, unknown> {
  try {
    const value = parseJson(readFileSync(path, 'utf8'));
    return isRecord(value) ? value : {};
  } catch {
    return {};
  }
}

/** Synchronous, so that a signal handler never meets half a write. */
export function replaceJson(path: string, value: unknown, indent?: number): void {
  writeFileSync(`${path}.tmp`, JSON.stringify(value, null, indent), { mode: 0o600 });
  renameSync(`${path}.tmp`, path);
}

/** gateway.lock, gateway.pid and gateway_state.json, as misleading as Hermes' own. */
export class StateFiles {
  readonly #home: string;
  readonly #identity: object;
  readonly #platforms: Record<string, unknown>;
  #state: object = { gateway_state: 'starting', exit_reason: null, restart_requested: false, active_agents: 0 };
  #lock: Lock | undefined;
  #turns = 0;

  constructor(home: string, args: string[]) {
    this.#home = home;
    this.#identity = {
      pid: process.pid,
      kind: 'hermes-gateway',
      argv: [join(home, 'bin', 'hermes'), ...args],
      start_time: readProcess(process.pid)?.startTicks ?? null,
    };
    // Entries of an earlier run stay, whether or not their platform is still enabled.
    const { platforms } = readJsonObject(join(home, 'gateway_state.json'));
    this.#platforms = isRecord(platforms) ? platforms : {};
  }

  async claim(): Promise<void> {
    const lockFile = join(this.#home, 'gateway.lock');
    writeFileSync(lockFile, '', { flag: 'a' });
    this.#lock = await tryLock(lockFile);
    if (!this.#lock)
      throw new MeshError('busy', `A gateway is already running on ${this.#home}.`, { nextStep: 'Stop it first.' });
    writeFileSync(lockFile, JSON.stringify(this.#identity));
    replaceJson(join(this.#home, 'gateway.pid'), this.#identity);
    this.report({});
  }

  removePidFile(): void {
    rmSync(join(this.#home, 'gateway.pid'), { force: true });
  }

  report(change: object): void {
    this.#state = { ...this.#state, ...change, platforms: this.#platforms, updated_at: utcTime() };
    replaceJson(join(this.#home, 'gateway_state.json'), this.current());
  }

  countTurn(change: 1 | -1): void {
    this.#turns += change;
    this.report({ active_agents: this.#turns });
  }

  reportPlatform(name: string, state: string, error?: string): void {
    this.#platforms[name] = { state, error_code: null, error_message: error ?? null, updated_at: utcTime() };
    this.report({});
  }

  current(): Record<string, unknown> {
    return { ...this.#identity, ...this.#state };
  }
}
