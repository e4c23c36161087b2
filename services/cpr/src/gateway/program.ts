import type { PidClaim, PlatformRecord } from '@agent-cpr/hermes';
import type { Environment, ProcessId, Unit, UnitStatus } from '@agent-cpr/proc';

/** What the program's own files claim. */
export interface Claims {
  /** Whether there is any trace of the program: a home or a pid file. */
  exists: boolean;
  pids: PidClaim[];
  /** Whether the files say that it should be running now. */
  shouldRun: boolean;
  exitReason: string | undefined;
  /** It ended because a platform refused its login. */
  wasRefusedLogin?: boolean;
  problems: string[];
}

/** What a live process says about itself. */
export interface SelfReport {
  phase: 'starting' | 'running' | 'draining';
  platforms: Record<string, PlatformRecord>;
  activeTurns: number;
  /** A health endpoint that this process is known to serve. */
  healthUrl: string | undefined;
}

export interface HeartbeatFile {
  path: string;
  maxAgeMs: number;
  vouchesFor: 'gateway' | 'cron';
}

export interface Fault {
  code: string;
  message: string;
  nextStep: string;
  blocksStart: boolean;
}

export const blocker = (code: string, message: string, nextStep: string): Fault => ({
  code,
  message,
  nextStep,
  blocksStart: true,
});

export interface Launch {
  command: string[];
  env: Environment;
  cwd: string | undefined;
  /** Whether the command may exit 0 and leave the gateway running in the background. */
  forks: boolean;
}

/** All that differs between kinds of gateway. Judging, stopping and verifying are shared. */
export interface GatewayProgram {
  /** Where the gateway's files should be, for messages. */
  readonly place: string;
  /** What to say when there is no trace of it. Without a next step, a restart is offered. */
  readonly whenAbsent: { message: string; nextStep?: string };
  /** The folder that it must write to in order to start, where that is known. */
  readonly dataFolder: string | undefined;
  /** What a gateway's command line holds, where that is known. */
  readonly commandPattern: RegExp | undefined;
  /** The values of Restart= under which systemd starts it again after a SIGTERM from outside. */
  readonly respawnPolicies: readonly string[];
  readClaims(): Promise<Claims>;
  describe(process: ProcessId, env: Environment): Promise<SelfReport>;
  /** Units that may run this program, when the config names none. */
  likelyUnits(): Unit[];
  isOwnUnit(unit: UnitStatus): boolean;
  /** What is wrong with its configuration, for a process with this environment. */
  configFaults(env: Environment): Promise<Fault[]>;
  /** How to start it where no unit does, or why that cannot work. */
  planLaunch(lastEnv: Environment): Promise<Launch | Fault>;
  /** Removes what a dead process left that could block a start. */
  clearLeftovers(): Promise<void>;
  logFiles(): string[];
  /** The files of which a last good copy is kept. */
  configFiles(): string[];
  /** Files that it may rewrite at a steady rate. */
  heartbeatFiles(maxAgeMs: number): HeartbeatFile[];
  telegramBot(env: Environment): Promise<{ token: string; apiUrl: string | undefined } | undefined>;
}
