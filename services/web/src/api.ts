import type {
  Conversation,
  FleetAgent,
  JobDetail,
  JobSummary,
  MeshPeer,
  OpsFindings,
  RunView,
  Task,
  TeamHistory,
  TeamStatus,
} from '@agent-cpr/client';
import type { ErrorCode, MeshEvent, Result } from '@agent-cpr/protocol';

// What the page and its server say to each other. Types only: the page's bundle takes nothing else from the server.

/** The page's address, as in /?view=job&name=backup. The same query opens the view's stream. */
export interface Route {
  view: keyof Views;
  name?: string;
  /** A run of that job. */
  run?: string;
  /** Only rows that hold this text. */
  q?: string;
  /** From 1. */
  page?: number;
}

export interface Paged<Row> {
  rows: Row[];
  /** Of all pages, after the filter. */
  total: number;
  page: number;
  pages: number;
}

export interface Attention {
  severity: 'critical' | 'warning';
  title: string;
  detail?: string;
  next_step?: string;
  route: Route;
}

/** An agent's last 24 hours, in order and with no gaps. `unknown` is time of which there is no record. */
export type Strip = { from: string; to: string; state: 'up' | 'degraded' | 'down' | 'stopped' | 'unknown' }[];
export type AgentRow = FleetAgent & { platforms: Record<string, string> | null; strip: Strip };

/** From a fault, through what was done and by whom, to the recovery. */
export interface Incident {
  id: string;
  agent: string;
  title: string;
  opened_at: string;
  closed_at: string | null;
  steps: { at: string; kind: 'fault' | 'action' | 'alert' | 'recovery'; text: string; by?: string; outcome?: string }[];
}

export interface SpendDay {
  day: string;
  usd: number;
  unknown_runs: number;
}
export interface Spend {
  /** The oldest first, ending today. */
  days: SpendDay[];
  limit_usd: number | null;
  /** Today's biggest spenders. */
  jobs: { job: string; usd: number; limit_usd: number | null }[];
}

export type FindingRow = OpsFindings['findings'][number];

export interface Views {
  /** The first rows of each, trouble first. */
  overview: {
    attention: Paged<Attention>;
    fleet: Paged<AgentRow>;
    incidents: Paged<Incident>;
    jobs: Paged<JobSummary>;
    teams: TeamStatus[];
    conversations: Paged<Conversation>;
    findings: Paged<FindingRow>;
    spend: Spend;
  };
  attention: Paged<Attention>;
  fleet: Paged<AgentRow>;
  agent: { agent: AgentRow; status: Result<'status'> | null; incidents: Incident[]; events: MeshEvent[] };
  incidents: Paged<Incident>;
  jobs: Paged<JobSummary>;
  /** `output` is the end of that of `run`, by default the latest, and grows while it runs. */
  job: { job: JobDetail; runs: RunView[]; run: RunView | null; output: string | null };
  teams: TeamStatus[];
  /** `log` is the end of the current or latest session's, with its bus. Null when this identity may not read it. */
  team: { team: TeamStatus; history: TeamHistory; log: string | null };
  peers: { peers: MeshPeer[]; conversations: Paged<Conversation> };
  /** `name` is the two parties, joined by a space. */
  conversation: { parties: string[]; tasks: Task[] };
  findings: { findings: Paged<FindingRow>; sources: OpsFindings['sources'] };
  spend: Spend;
}

export type Part = 'fleet' | 'events' | 'jobs' | 'teams' | 'peers' | 'findings';

/** One `data:` line of GET /api/stream?view=..., sent at once and on each change. GET /api/view gives one as JSON. */
export interface Frame<Name extends keyof Views = keyof Views> {
  view: Name;
  /** Null with an `error`, such as a job that does not exist. */
  data: Views[Name] | null;
  error?: { message: string; next_step?: string };
  /** The parts that are not current, since when (null: never read), and why. Their last data is still given.
   * `is_withheld`: this identity may not read it, and nothing in it could need attention. */
  stale: { part: Part; since: string | null; reason: string; is_withheld?: boolean }[];
  needs_attention: { critical: number; warning: number };
  halt: { by: string; at: string; reason?: string } | null;
  /** The identity that actions are made as. Null when the page is read-only. */
  acts_as: string | null;
}

/** The stream also sends the event `beat` this often, with the server's time, so that the page can tell when it is cut off. */
export type BeatEveryMs = 2000;

/** The JSON body of POST /api/action. */
export type Action = { confirm: true } & (
  | { action: 'restart' | 'release'; agent: string }
  | { action: 'hold'; agent: string; for: string }
  | { action: 'run' | 'pause' | 'resume'; job: string }
  | { action: 'ack'; id: string; for: string; why: string }
  | { action: 'halt'; reason?: string }
  | { action: 'unhalt' }
);

/**
 * Also of POST /api/login, whose JSON body is `{token}` and which sets a cookie. With a token configured, every
 * route under /api answers 401 without that cookie or a bearer header, and the page asks for it.
 */
export type ActionReply =
  { ok: true; message: string } | { ok: false; error: { code: ErrorCode; message: string; next_step?: string } };
