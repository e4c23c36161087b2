import type { GateResult } from '@agent-cpr/calls';

export function describeResult({ outcome, where, detail }: GateResult): string {
  return [outcome, where, detail].filter(Boolean).join(': ');
}
