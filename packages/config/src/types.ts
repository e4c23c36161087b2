import type { CommandName } from '@agent-cpr/protocol';
import type { OrchestratorSettings, WorkerSettings } from './job-services.ts';
import type { Paths } from './paths.ts';
import type { MessageSettings } from './messages.ts';
import type { PeerSettings } from './peers.ts';
import type { Target } from './target-kinds.ts';

/** Text for the shell, or a program and its arguments. */
export type CommandLine = string | string[];

/** A recovery command; or the right to change any job, or only those that the sender made, on its own host. */
export type Grant = CommandName | 'jobs' | 'own-jobs';

export interface NatsSettings {
  /** URLs without credentials, so they are safe to print. */
  servers: string[];
  /** The name to send as. With it, requests go to the subjects that prove their sender. */
  sender?: string;
  /** Nobody asked for that name, so where it is refused the plain subject is tried. */
  isSenderGuessed?: boolean;
  /** An nkey's seed itself, for a run that cannot read the key's file. */
  seed?: string;
  /** Paths of files. `ca` may also be the certificate itself. */
  creds?: string;
  nkey?: string;
  ca?: string;
  cert?: string;
  key?: string;
  user?: string;
  password?: string;
  token?: string;
}

interface GatewayBase {
  unit?: string;
  healthUrl?: string;
  healthTimeoutMs: number;
  stopGraceMs: number;
  startTimeoutMs: number;
  stableForMs: number;
  /** Must exit 0 before the gateway is stopped or started. */
  check?: CommandLine;
  logFile?: string;
  /** Must exit 0 within `healthTimeoutMs` while the gateway is well. */
  probe?: CommandLine;
  heartbeatFile?: string;
  heartbeatMaxAgeMs: number;
  /** Without a token or an address, Hermes' own are used. */
  telegramQueue?: { token?: string; apiUrl?: string; stuckForMs: number };
}

export interface HermesSettings extends GatewayBase {
  kind: 'hermes';
  home: string;
  bin?: string;
}

export interface ServiceSettings extends GatewayBase {
  kind: 'service';
  start?: CommandLine;
  pidFile?: string;
  configFile?: string;
}

export type GatewaySettings = HermesSettings | ServiceSettings;

export interface WatchSettings {
  everyMs: number;
  failures: number;
  heal: boolean;
  restarts: number;
  perMs: number;
  /** Whether healing may go back to the last config that ran healthy. */
  rollback: boolean;
  /** How long a gateway with a turn in flight may fail its checks. */
  longTurnMs: number;
  /** How long a peer, or the server, may be silent. */
  graceMs: number;
  rebootGraceMs: number;
}

/** The config file, the environment and the flags as one validated value. It is plain JSON. */
export interface Config {
  name: string;
  paths: Paths;
  /** Whether `paths.configFile` exists. */
  hasFile: boolean;
  /** The daemon's login. */
  nats: NatsSettings;
  /** The login of `cpr` and the library, where it is not the daemon's. Use `callerSettings`. */
  operator?: NatsSettings;
  gateway: GatewaySettings;
  /** Whether the file or a flag names a gateway, rather than the default being used. */
  namesGateway: boolean;
  watch: WatchSettings;
  /** Undefined allows every recovery command to everyone, and changes to jobs to `operator` alone. */
  allow: Record<string, Grant[]> | undefined;
  /** Whom this daemon watches, and how else to reach them. */
  peers: Record<string, PeerSettings>;
  messages?: MessageSettings;
  targets: Record<string, Target>;
  /** The names of the targets that get alerts. */
  alerts: string[];
  deadMan?: { url: string; everyMs: number };
  orchestrator: OrchestratorSettings;
  worker: WorkerSettings;
  /** Whether the file has these blocks, rather than the defaults being used. */
  namesOrchestrator: boolean;
  namesWorker: boolean;
  namesBridge: boolean;
  namesWeb: boolean;
  /** For all jobs together. */
  budget: { usd_per_day?: number };
  /** Values that must never be printed. */
  secrets: string[];
}

/** What the command line says. It beats the environment, which beats the file. */
export interface ConfigFlags {
  config?: string;
  name?: string;
  nats?: string;
  as?: string;
  hermesHome?: string;
  /** Makes `nats` the login of that service, rather than the daemon's. */
  service?: 'orchestrator' | 'worker' | 'bridge' | 'gate';
}
