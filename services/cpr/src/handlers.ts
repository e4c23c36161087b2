import { hostname } from 'node:os';
import { statIfPresent } from '@agent-cpr/files';
import { visibleConfig } from '@agent-cpr/hermes';
import { MeshError, VERSION, type CommandName, type Params, type RepairName, type Result } from '@agent-cpr/protocol';
import { currentRedactor, requireHermes, type Agent } from './agent.ts';
import { readLog } from './gateway/logs.ts';
import { resultOf, type Ticket } from './outcomes.ts';
import type { RepairRequest } from './repairs/exclusive.ts';
import type { RepairQueue } from './repairs/queue.ts';
import { heldUntil } from './state.ts';
import { status } from './status.ts';
import { runReadTask } from './tasks/run.ts';

export interface Call extends Ticket {
  arrivedMs: number;
}

export type Handlers = { [Name in CommandName]: (params: Params<Name>, call: Call) => Promise<Result<Name>> };

const SESSIONS_TIMEOUT_MS = 30_000;
const CHECK_MCP_TIMEOUT_MS = 85_000;

export function ping(): Result<'ping'> {
  return { version: VERSION, host: hostname(), pid: process.pid, uptime_s: Math.floor(process.uptime()) };
}

/** One handler for each row of the command table. It gets checked params, and its result is redacted afterwards. */
export function createHandlers(agent: Agent, repairs: RepairQueue, onHold?: () => void): Handlers {
  const repair = async <Name extends RepairName>(
    command: Name,
    call: Call,
    details: Pick<RepairRequest, 'force' | 'sessionId'>,
  ): Promise<Result<Name>> => resultOf(await repairs.submit({ ...call, command, ...details })) as Result<Name>;

  const setHold = async (hold: { untilMs: number } | undefined): Promise<Result<'hold'>> => {
    await agent.state.hold.write(hold);
    onHold?.();
    return { held_until: await heldUntil(agent.state) };
  };

  const withHome = async <T>(command: CommandName, work: () => Promise<T>): Promise<T> => {
    const { home } = requireHermes(agent, command);
    if (await statIfPresent(home)) return work();
    throw new MeshError('not_found', `There is no Hermes home at ${home}.`, {
      nextStep: 'Set gateway.home in the config, or pass --hermes-home.',
    });
  };

  return {
    ping: () => Promise.resolve(ping()),
    status: () => status(agent),
    'restart-gateway': ({ force }, call) => repair('restart-gateway', call, { force }),
    'rollback-config': (_params, call) => repair('rollback-config', call, {}),
    'kill-session': ({ session_id: sessionId, dry_run: isDryRun }, call) =>
      withHome('kill-session', () =>
        isDryRun
          ? runReadTask(agent, 'preview-removal', sessionId, SESSIONS_TIMEOUT_MS)
          : repair('kill-session', call, { sessionId }),
      ),
    'restore-session': ({ session_id: sessionId }, call) =>
      withHome('restore-session', () => repair('restore-session', call, { sessionId })),
    sessions: ({ limit }) =>
      withHome('sessions', async () => ({
        sessions: await runReadTask(agent, 'sessions', limit, SESSIONS_TIMEOUT_MS),
      })),
    'read-config': ({ section }) => withHome('read-config', () => readConfig(agent, section)),
    'check-mcp': ({ server }) =>
      withHome('check-mcp', () => runReadTask(agent, 'check-mcp', server ?? null, CHECK_MCP_TIMEOUT_MS)),
    logs: ({ lines }) => logs(agent, lines),
    hold: (params) => setHold({ untilMs: Date.now() + params.for }),
    release: () => setHold(undefined),
  };
}

async function readConfig({ secrets }: Agent, section: string | undefined): Promise<Result<'read-config'>> {
  const { tree, problem, dotenv } = await secrets.hermesConfig();
  if (problem) throw new MeshError('failed', problem.message, { nextStep: problem.nextStep });
  return { config: visibleConfig(tree, section || undefined), env_names: Object.keys(dotenv).sort() };
}

async function logs(agent: Agent, count: number): Promise<Result<'logs'>> {
  // Lines before those asked for show the redactor where a secret of several lines began.
  const CONTEXT_LINES = 100;
  const { unit } = await agent.gateway.observer.observe({ routine: true, probes: false });
  const { lines, source } = await readLog(agent.gateway, unit, count + CONTEXT_LINES);
  return { lines: (await currentRedactor(agent)).lines(lines).slice(-count), source };
}
