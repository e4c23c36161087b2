import { JOB_DEFAULTS, type AGENT_NAMES } from '@agent-cpr/calls';
import { findProgram, type Environment } from '@agent-cpr/proc';
import type { Adapter, Agent, HermesPlace } from '../types.ts';
import { claude } from './claude.ts';
import { commandAdapter } from './command.ts';
import { hermes } from './hermes.ts';
import { opencode } from './opencode.ts';
import { pi } from './pi.ts';

const ADAPTERS: Record<(typeof AGENT_NAMES)[number], Adapter> = { hermes, claude, opencode, pi };

export function adapterOf(agent: Agent = JOB_DEFAULTS.agent): { name: string; adapter: Adapter } {
  if (typeof agent === 'string') return { name: agent, adapter: ADAPTERS[agent] };
  return { name: 'The agent command', adapter: commandAdapter(agent.command) };
}

/** The agents whose programs this process can find. */
export function availableAgents(env: Environment, place: HermesPlace): string[] {
  return Object.entries(ADAPTERS)
    .filter(([, adapter]) => adapter.programs(env, place).some((name) => findProgram(name, env.PATH ?? '')))
    .map(([name]) => name);
}

/** Matches the names of the provider and login variables that a run of this agent may be given. */
export function agentVariables(agent: Agent): RegExp | string[] {
  return adapterOf(agent).adapter.variables;
}
