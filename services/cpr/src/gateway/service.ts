import { rm } from 'node:fs/promises';
import { dirname } from 'node:path';
import type { ServiceSettings } from '@agent-cpr/config';
import { readText } from '@agent-cpr/files';
import { parsePidClaim } from '@agent-cpr/hermes';
import { commandArguments, findProgram, foreignEnvironment, run } from '@agent-cpr/proc';
import { messageOf, parseJson } from '@agent-cpr/protocol';
import { blocker, type Claims, type Fault, type GatewayProgram, type Launch } from './program.ts';

const PID_FILE_BYTES_MAX = 4096;

/** Any program with a unit, or with a start command and a pid file. Its commands run in `folder`. */
export function serviceProgram(settings: ServiceSettings, folder: string): GatewayProgram {
  const { pidFile, unit } = settings;
  return {
    place: pidFile ?? unit ?? '',
    dataFolder: pidFile && dirname(pidFile),
    whenAbsent: unit
      ? {
          message: `No systemd manager that this user can reach has a unit ${unit}.`,
          nextStep: 'Check gateway.unit in the config.',
        }
      : { message: `There is no ${pidFile ?? ''}, so the service has been stopped, or was never started.` },
    commandPattern: undefined,
    respawnPolicies: ['always'],
    readClaims: () => readClaims(pidFile),
    describe: () => Promise.resolve({ phase: 'running', platforms: {}, activeTurns: 0, healthUrl: undefined }),
    likelyUnits: () => [],
    isOwnUnit: () => false,
    configFaults: () => Promise.resolve([]),
    planLaunch: () => planLaunch(settings, folder),
    clearLeftovers: async () => {
      if (pidFile) await rm(pidFile, { force: true }).catch(() => undefined);
    },
    logFiles: () => [],
    configFiles: () => (settings.configFile ? [settings.configFile] : []),
    heartbeatFiles: () => [],
    telegramBot: () => Promise.resolve(undefined),
  };
}

async function readClaims(pidFile: string | undefined): Promise<Claims> {
  const none: Claims = { exists: false, pids: [], shouldRun: false, exitReason: undefined, problems: [] };
  // A program removes its pid file when it is stopped, and leaves it when it crashes.
  const left: Claims = { ...none, exists: true, shouldRun: true };
  if (!pidFile) return none;
  try {
    const file = await readText(pidFile, PID_FILE_BYTES_MAX);
    if (!file) return none;
    const claim = parsePidClaim(
      parseJson(file.text) ?? parseJson(file.text.split('\n')[0] ?? ''),
      pidFile,
      file.modifiedMs,
    );
    return claim
      ? { ...left, pids: [{ ...claim, ownerUid: file.ownerUid }] }
      : { ...left, problems: [`${pidFile} holds no process id.`] };
  } catch (error) {
    return { ...left, problems: [messageOf(error)] };
  }
}

async function planLaunch({ start = [] }: ServiceSettings, cwd: string): Promise<Launch | Fault> {
  const env = foreignEnvironment();
  const command = commandArguments(start);
  // The first word of a shell command is checked when it is a plain one. `command -v` also knows the shell's own.
  const word = typeof start === 'string' ? /^\s*(?:exec\s+)?([\w./][\w./-]*)(?:\s|$)/.exec(start)?.[1] : command[0];
  const isKnown = async (name: string): Promise<boolean> =>
    findProgram(name, env.PATH, cwd) !== undefined ||
    (!name.includes('/') && (await run('/bin/sh', ['-c', 'command -v "$0"', name], { env, cwd, timeoutMs: 5000 })).ok);
  if (word === undefined || (await isKnown(word))) return { command, env, cwd, forks: true };
  return blocker(
    'binary_missing',
    `gateway.start runs ${word}, which is missing or not executable.`,
    'Give its full path in gateway.start.',
  );
}
