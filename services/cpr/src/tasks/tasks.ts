import { checkMcpServers, listSessions } from '@agent-cpr/hermes';
import type { RepairName, Result, SessionSummary } from '@agent-cpr/protocol';
import { requireHermes, type Agent } from '../agent.ts';
import { nextEnvironment } from '../gateway/preflight.ts';
import { resumeRepair, type RepairRequest } from '../repairs/exclusive.ts';
import { restartGateway } from '../repairs/restart.ts';
import { rollbackConfig } from '../repairs/rollback.ts';
import { changeSession, previewRemoval, repairSession } from '../repairs/session.ts';
import type { Outcome } from '../state.ts';

const REPAIRS: Record<RepairName, (agent: Agent, request: RepairRequest) => Promise<Outcome>> = {
  'restart-gateway': restartGateway,
  'rollback-config': rollbackConfig,
  'kill-session': repairSession,
  'restore-session': repairSession,
};

/** Work that blocks, loads much, or must outlive the daemon. Each call gets a process of its own. */
export const tasks = {
  sessions: (agent: Agent, limit: number): Promise<SessionSummary[]> =>
    listSessions(requireHermes(agent, 'sessions').home, limit),

  'preview-removal': previewRemoval,

  'check-mcp': async (agent: Agent, server: string | null): Promise<Result<'check-mcp'>> => {
    const { gateway, secrets } = agent;
    const { home } = requireHermes(agent, 'check-mcp');
    const { unit, live } = await gateway.observer.observe({ probes: false });
    const { env, cwd = gateway.folder } = gateway.observer.surroundings;
    return checkMcpServers(await secrets.hermesConfig(), {
      env: live ? env : await nextEnvironment(gateway, unit),
      cwd,
      home,
      server: server ?? undefined,
    });
  },

  repair: (agent: Agent, request: RepairRequest): Promise<Outcome> => REPAIRS[request.command](agent, request),

  resume: async (agent: Agent): Promise<Outcome | null> => (await resumeRepair(agent, changeSession)) ?? null,
};

export type Tasks = typeof tasks;
export type TaskName = keyof Tasks;
