import type { CallResult, MeshPeer, TeamProbeReply, Verb } from '@agent-cpr/calls';
import type { FleetAgent } from '@agent-cpr/client';
import type { Config } from '@agent-cpr/config';
import type { ErrorCode, Result } from '@agent-cpr/protocol';
import type { JobService } from '../mesh/job-roles.ts';

/** The label on the doctor's own requests. */
export const DOCTOR = 'cpr-doctor';

/** What a probe saw, or why it saw nothing. It keeps no error text, which could name a host or a secret. */
export type Seen<Value> = { value: Value; failure?: undefined } | { value?: undefined; failure: ErrorCode };

export interface ServerFacts {
  url: string;
  greeting: Seen<{
    version: string;
    requiresTls: boolean;
    certificateEndsMs?: number;
    host?: string;
    isClustered?: boolean;
  }>;
  /** Where a client without a login may publish. */
  stranger: Seen<{ asSender: boolean; onPlain: boolean }>;
}

export interface LoginFacts {
  role: 'daemon' | 'operator';
  /** The subjects that it needs and is denied. */
  denied: Seen<string[]>;
}

export interface UnitFacts {
  name: string;
  isNeeded: boolean;
  owner: 'none' | 'cpr' | 'other';
  isEnabled: boolean;
  isActive: boolean;
  missingFiles: string[];
  isOutdated: boolean;
  /** Whether its process was started from another copy of the package, or from files that were replaced since. */
  runsOtherCode?: boolean;
}

export interface JobFacts {
  /** Those that belong on this host. */
  services: JobService[];
  /** Whether this host's daemon has ever heard an orchestrator. */
  hasHadLeader: boolean;
  hasJetStream: boolean;
  isStoreDiskFull: boolean;
  status: Seen<CallResult<'status'>>;
}

export interface BridgeFacts {
  /** The places, from 1, of the entries of `bridge.private` that name nothing. */
  missingPrivate?: number[];
  /** Whether one belongs on this host. */
  isNeeded: boolean;
  /** What is wrong with its settings. */
  fault: string | undefined;
  peer: Seen<MeshPeer | undefined>;
}

export interface OpsFacts {
  /** The settings files that do not load, with the line at fault where there is one. */
  faults: { file: string; line: number | undefined }[];
  /** The crew's identities that the mesh lacks. Undefined on a host that does not keep its record. */
  missing: string[] | undefined;
  /** Those that ops.yaml names. */
  gates: { name: string; answers: Seen<boolean> }[];
}

export interface TeamFacts {
  job: string;
  host: string;
  /** Whether its members run as the worker's own OS user. */
  sharesUser: boolean;
  /** What its worker tried. */
  checks: Seen<TeamProbeReply['checks']>;
}

/** Everything that the checks decide on. */
export interface Facts {
  nowMs: number;
  version: string;
  nodeVersion: string;
  /** When the file is at fault, what could be saved of it. */
  config: Config;
  configError: string | undefined;
  /** Empty when a broken config leaves the server unknown. */
  servers: ServerFacts[];
  /** What mesh.json says, on the host that ran `cpr init`. The first server is this host's. */
  record?: { guest: boolean; servers: string[] };
  /** Whether this host joined a mesh, and runs none of its servers. */
  isServedElsewhere?: boolean;
  logins: LoginFacts[];
  fleet: Seen<Pick<FleetAgent, 'agent' | 'version' | 'host' | 'clock_skew_ms'>[]>;
  daemon: Seen<{ version: string; status: Result<'status'> | undefined }>;
  jobs: Seen<JobFacts>;
  teams: Seen<TeamFacts[]>;
  /** Undefined while the config is at fault. */
  bridge: BridgeFacts | undefined;
  /** Undefined on a host without an ops.yaml or a gate's file. */
  ops?: OpsFacts;
  /** Undefined on a host without a server config that cpr wrote. */
  isServerConfigStale?: boolean;
  /** The reading calls that the server refuses, where the login is one that should have them all. */
  refusedCalls: Seen<Verb[] | undefined>;
  /** True also when its record cannot be read. */
  isAdoptionUnfinished?: boolean;
  /** One for each adopted job that runs in Hermes too. */
  doubleRuns?: string[];
  /** False on a host that only gives orders. */
  expectsDaemon: boolean;
  units: Seen<UnitFacts[]>;
  isLingering: boolean;
  privateFiles: Seen<{ path: string; mode: number; isKey: boolean }[]>;
  certificates: Seen<{ path: string; endsMs: number }[]>;
  sqlite: Seen<{ loads: boolean; node: string; folder: string }>;
}
