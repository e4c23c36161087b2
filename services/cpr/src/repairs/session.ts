import { join } from 'node:path';
import {
  checkWritable,
  findBackup,
  newBackupPath,
  planRemoval,
  planRestore,
  pruneBackups,
  removeSession,
  restoreSession,
} from '@agent-cpr/hermes';
import { run } from '@agent-cpr/proc';
import { MeshError, type Result } from '@agent-cpr/protocol';
import { requireHermes, type Agent } from '../agent.ts';
import { planHermesCommand } from '../gateway/hermes.ts';
import { findBlocker, rightsFault } from '../gateway/preflight.ts';
import type { Launch } from '../gateway/program.ts';
import type { Outcome } from '../state.ts';
import { carryOut, type Change } from './carry-out.ts';
import { exclusively, intentFor, refusal, type RepairRequest } from './exclusive.ts';

// This file opens SQLite, which blocks, so only a task process imports it.

const HERMES_DELETE_TIMEOUT_MS = 120_000;

const backupFolder = ({ state }: Agent): string => join(state.folder, 'backups');

export async function previewRemoval(agent: Agent, sessionId: string): Promise<Result<'kill-session'>> {
  const { messages, files, routes, children } = await planRemoval(requireHermes(agent, 'kill-session').home, sessionId);
  const seen = await agent.gateway.observer.observe({ probes: false });
  return {
    session_id: sessionId,
    dry_run: true,
    messages_deleted: 0,
    messages,
    backup: null,
    files,
    routes,
    children,
    gateway: { restarted: false, pid: seen.live?.process.pid ?? null },
    warnings: seen.live ? ['The gateway would be stopped, and started again.'] : [],
  };
}

export function repairSession(agent: Agent, request: RepairRequest): Promise<Outcome> {
  return exclusively(agent, request, changeSession, async () => {
    const { command, sessionId = '' } = request;
    const { gateway } = agent;
    const startedMs = Date.now();
    const backupFile = await (command === 'kill-session' ? prepareRemoval : prepareRestore)(agent, sessionId);
    await checkWritable(requireHermes(agent, command).home);

    const seen = await gateway.observer.observe({ probes: false });
    const isWanted = seen.state !== 'stopped' && seen.state !== 'absent';
    const blocker = isWanted ? await findBlocker(gateway, seen, true) : undefined;
    // A dead gateway that cannot start loses nothing by the repair, unless systemd could start it half way.
    const stopper = seen.live ? blocker : blocker && (await rightsFault(gateway, seen, true));
    if (stopper) throw refusal(stopper);

    const intent = {
      ...intentFor(agent, request, seen, startedMs),
      shouldRun: isWanted && !blocker,
      session: { id: sessionId, backupFile },
      warnings: blocker ? [`The gateway is still down. ${blocker.message} ${blocker.nextStep}`] : [],
    };
    return carryOut(agent, intent, changeSession);
  });
}

async function prepareRemoval(agent: Agent, sessionId: string): Promise<string> {
  const plan = await planRemoval(requireHermes(agent, 'kill-session').home, sessionId);
  if (plan.needsHermesCli) await hermesDelete(agent, sessionId);
  return newBackupPath(backupFolder(agent), sessionId);
}

async function prepareRestore(agent: Agent, sessionId: string): Promise<string> {
  const backupFile = await findBackup(backupFolder(agent), sessionId);
  if (!backupFile)
    throw new MeshError('not_found', `There is no backup of session ${sessionId}.`, {
      nextStep: `Only a session that kill-session removed can be restored. Backups are in ${backupFolder(agent)}.`,
    });
  await planRestore(requireHermes(agent, 'restore-session').home, sessionId, backupFile);
  return backupFile;
}

/** Hermes' own delete, for databases with tables that only it understands. */
async function hermesDelete(agent: Agent, sessionId: string): Promise<Launch> {
  const plan = await planHermesCommand(requireHermes(agent, 'kill-session'), agent.gateway.observer.surroundings.env, [
    'sessions',
    'delete',
    sessionId,
    '--yes',
  ]);
  if ('command' in plan) return plan;
  throw refusal(plan);
}

export const changeSession: Change = async (agent, { command, session }) => {
  const { home } = requireHermes(agent, command);
  if (!session) throw new Error(`${command} names no session.`);
  const saved = { session_id: session.id, backup: session.backupFile };
  if (command === 'restore-session') {
    const { messages, warnings } = await restoreSession(home, session.id, session.backupFile);
    return { ...saved, messages_restored: messages, warnings };
  }
  const { messages, files, routes, children } = await removeSession(home, session.id, {
    backupFile: session.backupFile,
    // Its exit status proves nothing, so removeSession reads the database afterwards.
    deleteWithCli: async () => {
      const {
        command: [program = '', ...args],
        env,
      } = await hermesDelete(agent, session.id);
      await run(program, args, { env, timeoutMs: HERMES_DELETE_TIMEOUT_MS });
    },
  });
  await pruneBackups(backupFolder(agent));
  return { ...saved, dry_run: false, messages_deleted: messages, messages, files, routes, children, warnings: [] };
};
