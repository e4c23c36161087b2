import type { PidClaim } from '@agent-cpr/hermes';
import type { ProcessEntry } from '@agent-cpr/proc';

export type Verdict = 'gateway' | 'gone' | 'zombie' | 'reused';

export interface Suspect {
  entry: ProcessEntry;
  startedMs: number;
  bootedMs: number;
  /** Undefined where nothing is known of the gateway's command line. */
  looksLikeGateway: boolean | undefined;
}

/** File times are coarse on some file systems. */
const FILE_TIME_SLACK_MS = 1000;

/** Whether the process that has a claimed pid now is the one that the claim was written for. */
export function judgeClaim(claim: PidClaim, suspect: Suspect | undefined): Verdict {
  if (!suspect) return 'gone';
  const { entry, startedMs, bootedMs, looksLikeGateway } = suspect;
  if (claim.startTicks !== undefined && claim.startTicks !== entry.startTicks) return 'reused';
  if (entry.condition === 'zombie') return 'zombie';
  // Start ticks count from boot, so an early service can repeat both numbers after a reboot.
  if (claim.startTicks !== undefined) return claim.writtenMs >= bootedMs || looksLikeGateway ? 'gateway' : 'reused';
  return startedMs <= claim.writtenMs + FILE_TIME_SLACK_MS && looksLikeGateway !== false ? 'gateway' : 'reused';
}
