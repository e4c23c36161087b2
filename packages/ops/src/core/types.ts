import type { NatsConnection } from '@agent-cpr/bus';
import type { CallInput, CallResult, GateRequest, GateResult, OpsFinding, SourceResult, Verb } from '@agent-cpr/calls';
import type { Config } from '@agent-cpr/config';
import type { OpsSettings } from './settings.ts';

/**
 * What a rule found. The id follows from the source, `rule`, `subject` and `key`. A report is rewritten when a message
 * changes, so a message holds no age, count or reading that drifts from day to day. It may hold any text: the report escapes it.
 */
export interface Found extends Pick<
  OpsFinding,
  'rule' | 'subject' | 'severity' | 'message' | 'scope' | 'status' | 'data'
> {
  /** Tells apart two findings of one rule on one subject. */
  key?: string;
}

export interface Collected {
  found: Found[];
  /** Parts that could not be looked at. Each becomes a finding, and the earlier findings of its scope stay open. */
  failures?: {
    scope: string;
    message: string;
    /** Another finding says so already, so this one only keeps the earlier ones open. */
    isQuiet?: boolean;
  }[];
  /** What a baseline had, and is now seen to be gone. */
  fixed?: Found[];
  /** What was done, or in a dry run would be, a line each. */
  done?: string[];
}

export interface OpsContext {
  config: Config;
  settings: OpsSettings;
  nowMs: number;
  /** This agent's own, for baselines and the like. It may not exist yet. */
  stateFolder: string;
  /** Nothing may be written, anywhere. */
  isDryRun: boolean;
  /** The path given with --input. */
  input: string | undefined;
  /** Aborts when the source's time is up. */
  signal: AbortSignal;
  /** These three throw a MeshError when nobody answers. */
  call<Name extends Verb>(verb: Name, params: CallInput<Name>): Promise<CallResult<Name>>;
  askGate(gate: string, request: GateRequest): Promise<GateResult>;
  connection(): Promise<NatsConnection>;
  /** Another agent's latest result. */
  latest(source: string): Promise<SourceResult | undefined>;
  /** Loads something that several sources need, once for the run. */
  once<Value>(load: (context: OpsContext) => Promise<Value>): Promise<Value>;
}

export interface Source {
  name: string;
  /** One that is not set up is left out, and the report says so. */
  isConfigured?(context: OpsContext): boolean;
  /** The default is two minutes. */
  timeoutMs?: number;
  /** To throw is to fail as a whole: that becomes a finding, and all earlier findings stay open. */
  collect(context: OpsContext): Promise<Collected>;
}

/** One rolling issue. Without a title it is not published, and its findings are only stored. */
export interface Report {
  name: string;
  title?: string;
  sources: (settings: OpsSettings) => Source[];
}

export interface OpsAgent {
  name: string;
  summary: string;
  /** Its default cron line. */
  schedule: string;
  takesInput?: boolean;
  reports: Report[];
}
