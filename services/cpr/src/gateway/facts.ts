import type { PidClaim } from '@agent-cpr/hermes';
import type { ProcessEntry, UnitStatus } from '@agent-cpr/proc';
import type { Finding, GatewayState } from '@agent-cpr/protocol';
import type { Health } from './health.ts';
import type { Verdict } from './identify.ts';
import type { Claims, GatewayProgram, SelfReport } from './program.ts';
import type { Sign } from './signs.ts';

export interface LiveFacts {
  process: ProcessEntry;
  ageMs: number;
  report: SelfReport;
  health: Health | undefined;
  signs: Sign[];
  /** Young, and not yet seen to answer: a failed check may only mean that it is still starting. */
  inStartGrace: boolean;
}

export interface Facts {
  agent: string;
  place: string;
  whenAbsent: GatewayProgram['whenAbsent'];
  claims: Claims;
  live: LiveFacts | undefined;
  /** The first claim that the process table refutes. */
  refuted: { claim: PidClaim; verdict: Exclude<Verdict, 'gateway'> } | undefined;
  unit: UnitStatus | undefined;
  /** A repair has stopped it and not yet got it up again, so its files say "stopped" though nobody wants that. */
  repair: 'under_way' | 'failed' | undefined;
}

export interface Assessment {
  state: GatewayState;
  /** Up but not ready yet, or on its way down: to be left alone. */
  inTransition: boolean;
  responsive: boolean | null;
  findings: Finding[];
}
