import { createReadStream } from 'node:fs';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import type { HermesSettings } from '@agent-cpr/config';
import { statIfPresent } from '@agent-cpr/files';
import {
  configFaults,
  currentPlatforms,
  enabledPlatforms,
  findHermes,
  healthEndpoints,
  hermesEnvironment,
  hermesLogFiles,
  installedUnits,
  platformTokens,
  profileArguments,
  readGatewayRecords,
  telegramBot,
  unitServesHome,
  type HermesConfig,
} from '@agent-cpr/hermes';
import {
  isExecutable,
  isSameProcess,
  listensOn,
  processAgeMs,
  type Environment,
  type ProcessId,
} from '@agent-cpr/proc';
import { blocker, type Claims, type Fault, type GatewayProgram, type Launch, type SelfReport } from './program.ts';

const PHASES = new Map<string | undefined, SelfReport['phase']>([
  ['running', 'running'],
  ['degraded', 'running'],
  ['draining', 'draining'],
  ['stopped', 'draining'],
]);

export function hermesProgram(settings: HermesSettings, currentConfig: () => Promise<HermesConfig>): GatewayProgram {
  const { home } = settings;
  let known: { process: ProcessId; startedMs: number; healthUrl?: string } | undefined;

  // A token may come from a vault that only Hermes reads, so a missing one is a fault only if it used to be here.
  const hadToken = new Set<string>();
  function lostTokens(config: HermesConfig, env: Environment): Fault[] {
    return platformTokens(config, env).flatMap(({ name, variable, isSet }) => {
      if (isSet || !hadToken.has(name)) return [];
      return {
        code: 'config_unset_variable',
        message: `Platform ${name} is enabled, but ${variable} is no longer set.`,
        nextStep: `Put ${variable} back in .env, or set platforms.${name}.enabled to false.`,
        blocksStart: true,
      };
    });
  }

  async function describe(process: ProcessId, env: Environment): Promise<SelfReport> {
    // Worked out once, so that a later step of the clock does not make current entries look old.
    if (!known || !isSameProcess(known.process, process))
      known = { process, startedMs: Date.now() - processAgeMs(process) };
    const seen = known;
    const [{ state }, config] = await Promise.all([readGatewayRecords(home), currentConfig()]);
    for (const { name, isSet } of platformTokens(config, env)) if (isSet) hadToken.add(name);
    const isOwnRecord =
      state?.claim?.pid === process.pid && (state.claim.startTicks ?? process.startTicks) === process.startTicks;
    const phase = (isOwnRecord ? PHASES.get(state.state) : undefined) ?? 'starting';
    // Profiles share default ports, so an endpoint counts only when this very process serves it.
    for (const { url, port } of (seen.healthUrl ?? settings.healthUrl) ? [] : healthEndpoints(config, env))
      if (await listensOn(process.pid, port)) seen.healthUrl ??= url;
    return {
      phase,
      platforms: currentPlatforms(isOwnRecord ? state.platforms : {}, enabledPlatforms(config, env), seen.startedMs),
      activeTurns: isOwnRecord ? state.activeTurns : 0,
      healthUrl: seen.healthUrl,
    };
  }

  return {
    place: home,
    dataFolder: home,
    whenAbsent: {
      message: `There is no Hermes home at ${home} that this user can read.`,
      nextStep: "Run as the gateway's user, and check gateway.home in the config or --hermes-home.",
    },
    commandPattern: /hermes.*\bgateway\b|\bgateway (run|restart)\b/i,
    // Hermes exits 1 on SIGTERM.
    respawnPolicies: ['always', 'on-failure'],
    readClaims: () => readClaims(home),
    describe,
    likelyUnits: () => installedUnits(home),
    isOwnUnit: (unit) => unitServesHome(unit, home, userInfo().username),
    configFaults: (env) => currentConfig().then((config) => [...configFaults(config, env), ...lostTokens(config, env)]),
    planLaunch: (lastEnv) => planHermesCommand(settings, lastEnv, ['gateway', 'run']),
    clearLeftovers: () => Promise.resolve(),
    logFiles: () => hermesLogFiles(home),
    configFiles: () => [join(home, 'config.yaml'), join(home, '.env')],
    heartbeatFiles: (maxAgeMs) => [
      { path: join(home, 'state/gateway.heartbeat'), maxAgeMs, vouchesFor: 'gateway' },
      // Written once a minute, and by the cron thread alone.
      { path: join(home, 'cron/ticker_heartbeat'), maxAgeMs: 2 * maxAgeMs, vouchesFor: 'cron' },
    ],
    telegramBot: async (env) => telegramBot(await currentConfig(), env),
  };
}

async function readClaims(home: string): Promise<Claims> {
  const [folder, { pid, state, problems }] = await Promise.all([statIfPresent(`${home}/.`), readGatewayRecords(home)]);
  const saidStopped = state?.state === 'stopped' && !state.restartRequested;
  // A pid file of another process than the one that stopped means a later start, which died.
  const stoppedLast = saidStopped && (!pid || pid.pid === (state.claim ?? pid).pid);
  return {
    exists: folder?.isDirectory() ?? false,
    pids: [pid, state?.claim].filter((claim) => claim !== undefined),
    shouldRun: (pid !== undefined || state !== undefined || problems.length > 0) && !stoppedLast,
    exitReason: state?.exitReason,
    // New credentials deserve a new try.
    wasRefusedLogin: isLoginRefusal(state?.exitReason) && !(await isConfigNewerThan(home, state?.claim?.writtenMs)),
    problems,
  };
}

function isLoginRefusal(reason: string = ''): boolean {
  return /unauthori[sz]ed|\b401\b|invalid_auth|(invalid|improper|revoked|expired).{0,20}token|token.{0,80}(revoked|rejected|invalid|expired)/i.test(
    reason,
  );
}

async function isConfigNewerThan(home: string, thenMs: number = 0): Promise<boolean> {
  const files = await Promise.all(['config.yaml', '.env'].map((name) => statIfPresent(join(home, name))));
  return files.some((file) => file !== undefined && file.ctimeMs > thenMs);
}

/** How to run Hermes' CLI on this home, or why that cannot work. */
export async function planHermesCommand(
  { home, bin }: HermesSettings,
  env: Environment,
  args: string[],
): Promise<Launch | Fault> {
  const folder = await statIfPresent(home);
  if (!folder)
    return blocker(
      'gateway_absent',
      `There is no Hermes home at ${home}.`,
      'Set gateway.home in the config, or pass --hermes-home.',
    );
  if (folder.uid !== 0 && process.getuid?.() === 0)
    return blocker(
      'wrong_user',
      `${home} belongs to user ${folder.uid}, and Hermes would be started as root.`,
      'Run agent-cpr as that user, or give the gateway a unit.',
    );
  const program = findHermes(home, bin, [env.PATH, process.env.PATH]);
  if (!program)
    return blocker(
      'binary_missing',
      `The program ${bin ?? 'hermes'} cannot be found.`,
      'Set gateway.bin in the config to its full path.',
    );
  const interpreter = await interpreterOf(program);
  if (interpreter && !isExecutable(interpreter))
    return blocker(
      'binary_missing',
      `${program} needs ${interpreter}, which is gone.`,
      "Reinstall Hermes' virtual environment.",
    );
  return {
    command: [program, ...profileArguments(home), ...args],
    env: hermesEnvironment(home, env),
    cwd: undefined,
    forks: false,
  };
}

async function interpreterOf(script: string): Promise<string | undefined> {
  const head = await text(createReadStream(script, { end: 255 })).catch(() => '');
  return /^#! ?(\/[^\s\0]+)/.exec(head)?.[1];
}
