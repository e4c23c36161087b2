import type { Finding } from '@agent-cpr/protocol';

export const finding = (severity: Finding['severity'], code: string, message: string, nextStep?: string): Finding => ({
  code,
  severity,
  message,
  next_step: nextStep,
});

export const restartStep = (agent: string): string => `cpr restart-gateway ${agent} --confirm`;

/** The findings, with another next step wherever a restart was offered. */
export function insteadOfRestart(findings: Finding[], agent: string, nextStep: string | undefined): Finding[] {
  return findings.map((found) => (found.next_step === restartStep(agent) ? { ...found, next_step: nextStep } : found));
}
