import { existsSync } from 'node:fs';
import type { Config } from '@agent-cpr/config';
import { systemctl } from '@agent-cpr/proc';
import { planDaemonUnit } from '../../install/daemon-unit.ts';
import type { Installation } from '../../install/installation.ts';
import { DAEMON_UNIT, isOwnUnit, readUnit, statusOf } from '../../install/manager.ts';
import { readCommand } from '../../install/old-unit.ts';
import { unitRunsOtherCode } from '../../install/own-processes.ts';
import { UNITS, unknownUnitsIn } from '../../install/units.ts';
import type { UnitFacts } from '../facts.ts';

export async function probeUnits({ manager, daemon }: Installation, config: Config): Promise<UnitFacts[]> {
  const folder = manager.unitFolder;
  // It fails with a broken config, which another check reports.
  const planned =
    daemon && (await planDaemonUnit({ folder, name: DAEMON_UNIT }, manager, [daemon]).catch(() => undefined));
  const names = [...UNITS, ...(await unknownUnitsIn(folder))].map(({ name }) => name);
  return Promise.all(
    names.map(async (name): Promise<UnitFacts> => {
      const kind = UNITS.find((known) => known.name === name);
      const place = { folder, name };
      const [status, isOwn, enabled] = await Promise.all([
        statusOf(place),
        isOwnUnit(place),
        systemctl('user', ['is-enabled', name]),
      ]);
      const command = isOwn && status.loadState === 'loaded' ? await readCommand(status, manager, {}) : [];
      const configFile = command.filter((_, index) => command[index - 1] === '--config');
      const files = [...command.slice(0, 2), ...configFile, ...status.environmentFiles];
      return {
        name,
        isNeeded: (await kind?.isNeeded(planned?.config ?? config)) ?? false,
        owner: isOwn ? 'cpr' : status.loadState === 'not-found' ? 'none' : 'other',
        isEnabled: enabled.stdout.trim() === 'enabled',
        isActive: ['active', 'reloading'].includes(status.activeState),
        missingFiles: [...new Set(files)].filter((path) => path.startsWith('/') && !existsSync(path)),
        isOutdated: isOwn && planned !== undefined && (await readUnit(place)) !== (await kind?.text(planned, command)),
        runsOtherCode: isOwn && (await unitRunsOtherCode(status)),
      };
    }),
  );
}
