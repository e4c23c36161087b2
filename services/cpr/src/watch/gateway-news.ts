import { hostname } from 'node:os';
import type { ErrorBody } from '@agent-cpr/protocol';
import type { Agent } from '../agent.ts';
import type { Observation } from '../gateway/observer.ts';
import { describeChanges } from '../last-good/changes.ts';
import type { AllClear, Trouble } from './incident.ts';

// What alerts say about the gateway. They hold no log lines, which can quote people's messages.

const CHANGES_SHOWN = 10;

export const healingSender = ({ config }: Agent): string => `${config.name} (healing)`;

export function gatewayTrouble({ config }: Agent, seen: Observation, isBeingRestarted: boolean): Trouble {
  const findings = seen.findings.filter(({ severity }) => severity !== 'info');
  const shown = findings.length > 0 ? findings : seen.findings;
  const step = isBeingRestarted
    ? 'Its daemon is restarting it.'
    : `Next: ${shown[0]?.next_step ?? `cpr status ${config.name}`}`;
  return {
    title: `${config.name}'s gateway on ${hostname()} is ${seen.state}`,
    lines: [...shown.map(({ message }) => message), step],
    isCritical: seen.state !== 'degraded',
    // Only a dead one is restarted at its first failed check.
    forMs: isBeingRestarted && !seen.live ? 0 : (config.watch.failures - 1) * config.watch.everyMs,
  };
}

export async function healingGaveUp(agent: Agent, seen: Observation, errors: ErrorBody[]): Promise<Trouble> {
  const { name } = agent.config;
  const changes = (await describeChanges(agent)).slice(0, CHANGES_SHOWN);
  const step =
    changes.length > 0 ? `cpr rollback-config ${name} --confirm` : (errors.at(-1)?.next_step ?? `cpr recover ${name}`);
  return {
    title: `${name}'s gateway on ${hostname()} is ${seen.state}, and needs a person`,
    lines: [
      ...errors.map(({ message }) => message),
      ...(changes.length > 0 ? ['Changed since it last ran healthy:', ...changes] : []),
      `Next: ${step}`,
    ],
    isCritical: true,
  };
}

export async function gatewayRecovered(agent: Agent, seen: Observation, openedMs: number): Promise<AllClear> {
  const { name } = agent.config;
  if (!seen.live)
    return {
      title: `${name}'s gateway is ${seen.state}`,
      line: 'Someone has stopped it on purpose, so it is left alone.',
    };
  const title = `${name}'s gateway is running again`;
  const { pid } = seen.live.process;
  const repair = (await agent.state.ledger.read())?.last?.repair;
  if (repair?.new_pid === pid && Date.parse(repair.ended_at ?? '') >= openedMs) {
    if (repair.outcome !== 'ok')
      return { title, line: `Its ${repair.command} had failed, but process ${pid} has since become well.` };
    const who = repair.sender === healingSender(agent) ? `${name}'s own daemon` : repair.sender;
    return { title, line: `Fixed by ${who}, with ${repair.command}. It is now process ${pid}.` };
  }
  if (Date.now() - seen.live.ageMs < openedMs) return { title, line: 'It recovered by itself, without a restart.' };
  return {
    title,
    line: `It was started again by ${seen.unit ? 'systemd, or through it' : 'something other than agent-cpr'}, as process ${pid}.`,
  };
}
