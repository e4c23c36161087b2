import type { GatewaySettings } from '@agent-cpr/config';
import { statIfPresent } from '@agent-cpr/files';
import { commandArguments, run, SHELL_CANNOT_RUN, type Environment } from '@agent-cpr/proc';
import { formatDuration } from '@agent-cpr/protocol';
import type { GatewayProgram, HeartbeatFile } from './program.ts';
import { TelegramQueue } from './telegram-queue.ts';

/** What one sign says. `ailing` is worth telling, but no reason for a restart. */
export type Sign = { says: 'alive' } | { says: 'deaf' | 'ailing'; code: string; message: string; nextStep?: string };

export interface Patient {
  env: Environment;
  ageMs: number;
}

/** The signs of life other than the health endpoint, for one process. None of them is silence alone. */
export class Signs {
  readonly #settings: GatewaySettings;
  readonly #program: GatewayProgram;
  readonly #folder: string;
  readonly #queue = new TelegramQueue();
  readonly #lastWrites = new Map<string, { modifiedMs: number; atMs: number }>();

  constructor(settings: GatewaySettings, program: GatewayProgram, folder: string) {
    this.#settings = settings;
    this.#program = program;
    this.#folder = folder;
  }

  async read(patient: Patient): Promise<Sign[]> {
    const { heartbeatFile: path, heartbeatMaxAgeMs: maxAgeMs } = this.#settings;
    const files: HeartbeatFile[] = path
      ? [{ path, maxAgeMs, vouchesFor: 'gateway' }]
      : this.#program.heartbeatFiles(maxAgeMs);
    const signs = await Promise.all([
      this.#probe(patient),
      this.#telegram(patient),
      ...files.map((file) => this.#heartbeat(file, patient)),
    ]);
    return signs.filter((sign) => sign !== undefined);
  }

  async #probe({ env }: Patient): Promise<Sign | undefined> {
    const { probe, healthTimeoutMs: timeoutMs } = this.#settings;
    if (!probe) return undefined;
    const [program, ...args] = commandArguments(probe);
    const { ok, timedOut, exitCode, stderr } = await run(program, args, { env, cwd: this.#folder, timeoutMs });
    if (ok) return { says: 'alive' };
    if (timedOut)
      return {
        says: 'deaf',
        code: 'probe_timeout',
        message: `gateway.probe did not end within ${formatDuration(timeoutMs)}`,
      };
    // A probe that cannot run says nothing about the gateway.
    if (exitCode === undefined || SHELL_CANNOT_RUN.includes(exitCode))
      return {
        says: 'ailing',
        code: 'probe_broken',
        message: `gateway.probe cannot be run: ${stderr.split('\n')[0] ?? ''}`,
        nextStep: 'Correct gateway.probe in the config.',
      };
    return { says: 'deaf', code: 'probe_failed', message: `gateway.probe exited with status ${exitCode}` };
  }

  async #telegram({ env }: Patient): Promise<Sign | undefined> {
    const queue = this.#settings.telegramQueue;
    if (!queue) return undefined;
    const own = await this.#program.telegramBot(env);
    return this.#queue.read({
      token: queue.token ?? own?.token,
      apiUrl: queue.apiUrl ?? own?.apiUrl,
      stuckForMs: queue.stuckForMs,
    });
  }

  async #heartbeat({ path, maxAgeMs, vouchesFor }: HeartbeatFile, { ageMs }: Patient): Promise<Sign | undefined> {
    const modifiedMs = (await statIfPresent(path))?.mtimeMs ?? 0;
    let last = this.#lastWrites.get(path);
    const isOwn = last !== undefined || Date.now() - modifiedMs <= ageMs;
    // Only some versions write these files, so one that this process has never written says nothing, unless the user named it.
    if (!isOwn && path !== this.#settings.heartbeatFile) return undefined;
    // From here on its age runs on the monotonic clock, which neither a suspend nor a step of the clock moves.
    if (isOwn && last?.modifiedMs !== modifiedMs) {
      last = { modifiedMs, atMs: performance.now() - (last ? 0 : Math.max(0, Date.now() - modifiedMs)) };
      this.#lastWrites.set(path, last);
    }
    const staleMs = last ? performance.now() - last.atMs : ageMs;
    if (staleMs <= maxAgeMs) return last && vouchesFor === 'gateway' ? { says: 'alive' } : undefined;
    const age = formatDuration(staleMs);
    if (vouchesFor === 'gateway')
      return { says: 'deaf', code: 'heartbeat_stale', message: `it has not written ${path} for ${age}` };
    return {
      says: 'ailing',
      code: 'cron_stalled',
      message: `Hermes' cron ticker has not run for ${age}, so its jobs are not firing.`,
    };
  }
}
