import type { Failure, Job } from '@agent-cpr/calls';
import type { Environment, TreeOptions } from '@agent-cpr/proc';

export type Agent = Job['agent'];

export interface HermesPlace {
  home: string;
  bin?: string;
}

export interface PromptRequest extends Pick<
  TreeOptions,
  'env' | 'cwd' | 'marker' | 'runAs' | 'timeoutMs' | 'signal' | 'onStarted'
> {
  agent: Agent;
  prompt: string;
  model?: string;
  provider?: string;
  skills?: readonly string[];
  toolsets?: readonly string[];
  hermes: HermesPlace;
  /** The most that this run may spend, where the CLI tells its cost as it goes. */
  budgetUsd?: number;
  /** How long the CLI may go on retrying one request. A run with much work behind it should wait longer. */
  retryWaitMs?: number;
  /** What to do about a refused login, where the CLI's usual advice does not fit. */
  loginHint?: string;
  /** Progress for people to follow. It is not the answer. */
  onOutput(text: string): void;
  /** Called whenever the CLI prints anything, with what it has told of its use of the model so far. */
  onActivity?(usage: { costUsd?: number; tokens?: Tokens }): void;
  /** For a run that is judged by what it does. It may end with no answer, or after a tool was denied. */
  needsNoAnswer?: boolean;
}

export interface Tokens {
  /** Cached input counts too. */
  input: number;
  output: number;
}

export interface PromptResult {
  outcome: 'ok' | 'failed' | 'timeout' | 'cancelled';
  /** Empty unless the outcome is `ok`. */
  answer: string;
  failure?: Failure;
  /** It was stopped at `budgetUsd`. */
  isOverBudget?: boolean;
  reason?: string;
  exitCode?: number;
  /** Null when it is not known. */
  costUsd: number | null;
  tokens?: Tokens;
}

export interface Problem {
  kind: 'auth' | 'rate_limit' | 'timeout' | 'crash' | 'setup' | 'missing' | 'denied' | 'budget';
  detail: string;
}

/** What a CLI has said so far. Its adapter fills this in. */
export interface Report {
  answer: string;
  /** The CLI marked its work as complete, which an exit status of 0 does not prove. */
  finished: boolean;
  problem?: Problem;
  /** The first tool call that was refused. */
  denied?: string;
  costUsd?: number;
  tokens?: Tokens;
  /** The ends of what it printed. Of a CLI that prints events, `stdout` holds only the other lines. */
  stdout: string;
  stderr: string;
}

export interface Session {
  report: Report;
  show(text: string): void;
  /** Stops the CLI, at once or unless `recovered` is called within `afterMs` of the first such call. */
  giveUp(problem: Problem, afterMs?: number): void;
  recovered(): void;
}

export interface Launch {
  args: string[];
  input?: string;
  env?: Environment;
  stopSignal?: NodeJS.Signals;
  /** For a CLI that prints a JSON event on each line. Without it, stdout is the answer. */
  onEvent?(event: unknown): void;
  /** For any other CLI: called with the end of its stdout so far. */
  onText?(tail: string): void;
  /** True for a line that is not for people to see. */
  onStderrLine?(line: string): boolean;
  /** Called once the CLI has ended, however it did. */
  finish?(): Promise<void> | void;
}

/** What a worker has to know of a CLI, besides how to run it. */
export interface Traits {
  /** Matches the names of the provider and login variables that a run may be given. */
  variables: RegExp;
  /** It tells its cost only at its end, so a team cannot watch the sum, and caps each member at a share. */
  tellsCostLate?: boolean;
  /** What it prints when another copy that started with it holds its database. A team then starts it again. */
  databaseInUse?: RegExp;
}

/** All that is known of one agent CLI, for jobs and teams alike. */
export interface Adapter extends Traits {
  /** The places where the program may be, best first: names on the PATH, or paths. */
  programs(env: Environment, hermes: HermesPlace): string[];
  installHint: string;
  loginHint: string;
  permissionHint: string;
  /** Where it keeps skills. Absent when it loads them itself. */
  skillFolders?(request: PromptRequest): string[];
  /** Throws when the request asks for what this CLI cannot do. */
  check(request: PromptRequest, program: string): Promise<void> | void;
  /** Arguments that show the login without a model call, and how to read what they print. */
  login?: { args: string[]; isShown(stdout: string, request: PromptRequest): boolean };
  launch(request: PromptRequest, session: Session): Promise<Launch> | Launch;
}
