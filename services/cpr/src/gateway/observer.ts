import type { GatewaySettings } from '@agent-cpr/config';
import { isDiskFull, statIfPresent } from '@agent-cpr/files';
import type { PidClaim } from '@agent-cpr/hermes';
import {
  bootId,
  childEnvironment,
  commandLineOf,
  environmentOf,
  foreignEnvironment,
  isAlive,
  isSameProcess,
  machineUptimeMs,
  processAgeMs,
  readProcess,
  workingFolderOf,
  type Environment,
  type ProcessEntry,
  type ProcessId,
  type UnitStatus,
} from '@agent-cpr/proc';
import type { State } from '../state.ts';
import { assess, callsForRestart, withCauses } from './assess.ts';
import type { Assessment, Facts, LiveFacts } from './facts.ts';
import { findUnit } from './find-unit.ts';
import { httpGet } from './health.ts';
import { judgeClaim, type Verdict } from './identify.ts';
import type { GatewayProgram } from './program.ts';
import { Signs } from './signs.ts';

export interface Observation extends Assessment {
  /** A restart cannot mend what is wrong. */
  isIncurable: boolean;
  live: LiveFacts | undefined;
  unit: UnitStatus | undefined;
}

/** How the gateway was last seen to run. A new one starts the same way, with the keys that its owner had exported. */
export interface Surroundings {
  env: Environment;
  cwd?: string;
}

interface Acquaintance {
  process: ProcessId;
  unit: UnitStatus | undefined;
  signs: Signs;
  hasAnswered: boolean;
}

/** Gathers the facts about one gateway, and has them assessed. */
export class Observer {
  surroundings: Surroundings = { env: foreignEnvironment() };
  readonly #agent: string;
  readonly #settings: GatewaySettings;
  readonly #program: GatewayProgram;
  readonly #state: State;
  readonly #folder: string;
  #known: Acquaintance | undefined;

  constructor(agent: string, settings: GatewaySettings, program: GatewayProgram, state: State, folder: string) {
    this.#folder = folder;
    this.#agent = agent;
    this.#settings = settings;
    this.#program = program;
    this.#state = state;
  }

  /**
   * With `routine`, systemd is not asked again about a process that it has already named. Without `probes`
   * the process is only looked for, not asked anything, which is all that stopping it needs.
   */
  async observe({ routine = false, probes = true } = {}): Promise<Observation> {
    const claims = await this.#program.readClaims();
    const verdicts = await Promise.all(
      claims.pids.map(async (claim) => ({ claim, verdict: await this.#judge(claim) })),
    );
    const claimed = verdicts.find(({ verdict }) => verdict === 'gateway')?.claim;
    // A process once identified stays the gateway while it lives, even if its pid file is deleted.
    const known = this.#known && isAlive(this.#known.process) ? this.#known : undefined;
    const earlier = claimed ? undefined : (known?.process ?? (await this.#recalledProcess()));
    let process = livingProcess(
      claimed?.pid ?? (claims.pids.some(({ pid }) => pid === earlier?.pid) ? undefined : earlier?.pid),
    );

    const search = { program: this.#program, configured: this.#settings.unit, remembered: this.#state.unit };
    const unit =
      routine && known && isSameProcess(known.process, process) ? known.unit : await findUnit(search, process);
    process ??= livingProcess(unit?.mainPid);

    const live = process && (await this.#examine(process, unit, probes));
    const facts: Facts = {
      agent: this.#agent,
      place: this.#program.place,
      whenAbsent: this.#program.whenAbsent,
      claims,
      live,
      refuted: verdicts.flatMap(({ claim, verdict }) => (verdict === 'gateway' ? [] : { claim, verdict }))[0],
      unit,
      repair: live ? undefined : await this.#repairStage(),
    };
    const assessment = assess(facts);
    const { dataFolder } = this.#program;
    const isFull = callsForRestart(assessment.state) && dataFolder !== undefined && (await isDiskFull(dataFolder));
    // It may have exited while it was being examined.
    if (process && !isAlive(process)) return this.observe({ routine, probes });
    return { ...withCauses(assessment, facts, isFull), live, unit };
  }

  async #judge(claim: PidClaim): Promise<Verdict> {
    const entry = readProcess(claim.pid);
    if (!entry) return judgeClaim(claim, undefined);
    const isKnown = entry.condition !== 'zombie' && isSameProcess(this.#known?.process, entry);
    if (isKnown && (claim.startTicks ?? entry.startTicks) === entry.startTicks) return 'gateway';
    const commandLine = (await commandLineOf(claim.pid)).join(' ');
    return judgeClaim(claim, {
      entry,
      startedMs: Date.now() - processAgeMs(entry),
      bootedMs: Date.now() - machineUptimeMs(),
      looksLikeGateway: (await couldHaveWritten(claim, entry.pid)) && this.#program.commandPattern?.test(commandLine),
    });
  }

  async #examine(process: ProcessEntry, unit: UnitStatus | undefined, probes: boolean): Promise<LiveFacts> {
    let known = this.#known;
    if (!known || !isSameProcess(known.process, process)) {
      const [env, cwd] = await Promise.all([environmentOf(process.pid), workingFolderOf(process.pid)]);
      if (env) this.surroundings = { env: { ...foreignEnvironment(), ...childEnvironment(env) }, cwd };
      known = this.#known = {
        process,
        unit,
        signs: new Signs(this.#settings, this.#program, this.#folder),
        hasAnswered: false,
      };
    }
    known.unit = unit;
    const report = await this.#program.describe(process, this.surroundings.env);
    const url = this.#settings.healthUrl ?? report.healthUrl;
    const ageMs = processAgeMs(process);
    const asks = probes && process.condition !== 'frozen';
    const [health, signs] = await Promise.all([
      asks && url ? httpGet(url, this.#settings.healthTimeoutMs) : undefined,
      asks ? known.signs.read({ env: this.surroundings.env, ageMs }) : [],
    ]);
    const isHeard = health
      ? health.outcome === 'answered' && health.status < 500
      : signs.some(({ says }) => says === 'alive');
    known.hasAnswered ||= isHeard && signs.every(({ says }) => says !== 'deaf') && report.phase !== 'starting';
    return {
      process,
      ageMs,
      report,
      health,
      signs,
      inStartGrace: !known.hasAnswered && ageMs < this.#settings.startTimeoutMs,
    };
  }

  /** The process that the last repair started, if it still runs. */
  async #recalledProcess(): Promise<ProcessId | undefined> {
    const started = (await this.#state.ledger.read())?.last?.started;
    return started?.bootId === bootId() && isAlive(started) ? started : undefined;
  }

  async #repairStage(): Promise<Facts['repair']> {
    if ((await this.#state.intent.read())?.shouldRun) return 'under_way';
    return (await this.#state.leftDown.read()) ? 'failed' : undefined;
  }
}

function livingProcess(pid: number | undefined): ProcessEntry | undefined {
  const entry = pid === undefined ? undefined : readProcess(pid);
  return entry?.condition === 'zombie' ? undefined : entry;
}

/** A pid file that an ordinary user owns does not speak for a process of another user. */
async function couldHaveWritten({ ownerUid }: PidClaim, pid: number): Promise<boolean> {
  return ownerUid === undefined || ownerUid === 0 || (await statIfPresent(`/proc/${pid}`))?.uid === ownerUid;
}
