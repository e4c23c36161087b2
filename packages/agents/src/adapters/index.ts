import { JOB_DEFAULTS } from '@agent-cpr/calls';
import { findProgram, type Environment } from '@agent-cpr/proc';
import type { AgentName } from '@agent-cpr/protocol';
import { cannot } from '../as-user.ts';
import type { Adapter, Agent, HermesPlace, Traits } from '../types.ts';
import { claude } from './claude.ts';
import { commandAdapter } from './command.ts';
import { hermes } from './hermes.ts';
import { opencode } from './opencode.ts';
import { pi } from './pi.ts';

/** To add an agent CLI, write its adapter beside this file and list it here. The compiler then asks for its name. */
const ADAPTERS: Record<AgentName, Adapter> = { hermes, claude, opencode, pi };

export function adapterOf(agent: Agent = JOB_DEFAULTS.agent): { name: string; adapter: Adapter } {
  if (typeof agent !== 'string') return { name: 'The agent command', adapter: commandAdapter(agent.command) };
  return { name: agent, adapter: Object.hasOwn(ADAPTERS, agent) ? ADAPTERS[agent] : refusing(agent) };
}

/** A newer orchestrator may hand out a job whose agent this version lacks. */
function refusing(name: string): Adapter {
  return {
    ...commandAdapter(''),
    check() {
      throw cannot(`This worker does not know the agent ${name}.`, 'Upgrade agent-cpr on its host.');
    },
  };
}

/** The agents whose programs this process can find. */
export function availableAgents(env: Environment, place: HermesPlace): string[] {
  return Object.entries(ADAPTERS)
    .filter(([, adapter]) => adapter.programs(env, place).some((name) => findProgram(name, env.PATH ?? '')))
    .map(([name]) => name);
}

export function traitsOf(agent: Agent): Traits {
  return adapterOf(agent).adapter;
}
