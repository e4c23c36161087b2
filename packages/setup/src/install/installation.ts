import { DAEMON_UNIT, isOwnUnit, reachManager, statusOf, type Manager } from './manager.ts';
import { readCommand, readInvocation, type Invocation } from './old-unit.ts';

export interface Installation {
  manager: Manager;
  /** How the daemon is started, where `cpr install` wrote its unit. */
  daemon?: Invocation & { command: string[]; loginFiles: string[] };
}

export async function findInstallation(): Promise<Installation> {
  const manager = await reachManager();
  const place = { folder: manager.unitFolder, name: DAEMON_UNIT };
  if (!(await isOwnUnit(place))) return { manager };
  const status = await statusOf(place);
  if (status.loadState !== 'loaded') return { manager };
  const [invocation, command] = await Promise.all([readInvocation(status, manager), readCommand(status, manager, {})]);
  return { manager, daemon: { ...invocation, command, loginFiles: status.environmentFiles } };
}
