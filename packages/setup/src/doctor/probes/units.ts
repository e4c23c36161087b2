import { existsSync } from 'node:fs';
import type { Config } from '@agent-cpr/config';
import { systemctl } from '@agent-cpr/proc';
import { planDaemonUnit } from '../../install/daemon-unit.ts';
import { DAEMON_UNIT, isOwnUnit, reachManager, readUnit, statusOf, type Manager } from '../../install/manager.ts';
import { readCommand, readInvocation, type Invocation } from '../../install/old-unit.ts';
import { UNITS } from '../../install/units.ts';
import type { UnitFacts } from '../facts.ts';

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

export async function probeUnits({ manager, daemon }: Installation, config: Config): Promise<UnitFacts[]> {
  const folder = manager.unitFolder;
  // It fails with a broken config, which another check reports.
  const planned =
    daemon && (await planDaemonUnit({ folder, name: DAEMON_UNIT }, manager, [daemon]).catch(() => undefined));
  return Promise.all(
    UNITS.map(async (kind): Promise<UnitFacts> => {
      const { name } = kind;
      const place = { folder, name };
      const [status, isOwn, enabled] = await Promise.all([
        statusOf(place),
        isOwnUnit(place),
        systemctl('user', ['is-enabled', name]),
      ]);
      const command = isOwn && status.loadState === 'loaded' ? await readCommand(status, manager, {}) : [];
      const files = [
        ...command.slice(0, 2),
        command[command.indexOf('--config') + 1] ?? '',
        ...status.environmentFiles,
      ];
      return {
        name,
        isNeeded: await kind.isNeeded(planned?.config ?? config),
        owner: isOwn ? 'cpr' : status.loadState === 'not-found' ? 'none' : 'other',
        isEnabled: enabled.stdout.trim() === 'enabled',
        isActive: ['active', 'reloading'].includes(status.activeState),
        missingFiles: [...new Set(files)].filter((path) => path.startsWith('/') && !existsSync(path)),
        isOutdated: isOwn && planned !== undefined && (await readUnit(place)) !== (await kind.text(planned, command)),
      };
    }),
  );
}
