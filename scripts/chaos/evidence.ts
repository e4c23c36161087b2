import type { RunView, SessionView, Task } from '@agent-cpr/calls';
import type { Fault, HostName } from './schedule.ts';

/** What the checker is given. All times are milliseconds since 1970, on the one clock that the hosts share. */

export interface Injected extends Fault {
  fromMs: number;
  untilMs: number;
}

export interface Notice {
  id: string;
  title: string;
  text: string;
  at: string;
  agent?: string;
  subject?: string;
  incident?: string;
  stage?: string;
}

export interface Issue {
  number: number;
  title: string;
  body: string;
}

/** What the clients were told. */
export interface Told {
  /** Each view of a run that differed from the one before, the oldest first. */
  runs: RunView[];
  /** The runs that the store still had at dawn, for each job that it had. */
  keptRuns: Record<string, string[]>;
  outputs: Record<string, string>;
  /** Jobs whose `apply` was acknowledged, and runs started by hand. */
  addedJobs: string[];
  requestedRuns: { job: string; run: string }[];
  /** Acknowledged messages, and how the store had each at dawn. */
  messages: { text: string; sent: Task; atDawn?: Task }[];
  /** The titles of acknowledged reports. */
  reports: string[];
  sessions: SessionView[];
  pings: { agent: HostName; server: HostName; atMs: number; isAnswered: boolean; error?: string }[];
  /** Each text that left the mesh, under the kind of place where it was seen. */
  texts: Record<string, string[]>;
}

/** What really happened, as written down by the scripts, the gateways and the world outside. */
export interface Truth {
  starts: { job: string; run: string; slot: string; host: HostName; atMs: number }[];
  /** Runs whose script reached its end. */
  ends: { run: string; atMs: number }[];
  /** The text of each turn that a bridge's backend took. */
  turns: string[];
  gatewayStarts: { host: HostName; atMs: number }[];
  /** When a fault hit a gateway's process. */
  gatewayBlows: { host: HostName; atMs: number }[];
  /** When a daemon logged in, and at whose server. */
  links: { host: HostName; server: HostName; atMs: number }[];
  /** The subjects of the commits that the team's remote has. */
  commits: string[];
  notices: Notice[];
  issues: Issue[];
  /** Services that ended without having been killed. */
  crashes: { host: HostName; service: string; atMs: number }[];
  /** What did not work again once the faults were over. */
  unhealed: string[];
  processesLeft: string[];
  secrets: string[];
}

export interface Evidence {
  /** The time in which every slot must have an outcome. */
  duskMs: number;
  dawnMs: number;
  faults: Injected[];
  told: Told;
  truth: Truth;
}
