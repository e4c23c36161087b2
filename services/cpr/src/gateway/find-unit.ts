import type { RecordFile } from '@agent-cpr/files';
import { commandLineOf, serviceAround, showUnit, type ProcessEntry, type Unit, type UnitStatus } from '@agent-cpr/proc';
import type { GatewayProgram } from './program.ts';

export interface UnitSearch {
  program: GatewayProgram;
  configured: string | undefined;
  /** The unit that the gateway was last seen in, for when it is down and the unit has a name of its own. */
  remembered: RecordFile<Unit>;
}

/** The loaded unit that runs the gateway, if there is one. */
export async function findUnit(
  { program, configured, remembered }: UnitSearch,
  process: ProcessEntry | undefined,
): Promise<UnitStatus | undefined> {
  if (configured)
    return mostActive(
      await loaded([
        { name: configured, scope: 'user' },
        { name: configured, scope: 'system' },
      ]),
    );

  const last = await remembered.read();
  const around = process && (await serviceAround(process.pid));
  const [surrounding] = await loaded(around ? [around] : []);
  if (process && surrounding && (await isRunBy(process, surrounding, program))) {
    if (last?.name !== surrounding.name || last.scope !== surrounding.scope) await remembered.write(around);
    return surrounding;
  }
  // It now runs outside the unit that it had.
  if (process && last) await remembered.write(undefined);
  const [known] = await loaded(last && !process ? [last] : []);
  return known ?? mostActive((await loaded(program.likelyUnits())).filter((unit) => program.isOwnUnit(unit)));
}

async function loaded(units: Unit[]): Promise<UnitStatus[]> {
  const shown = await Promise.all(units.map(showUnit));
  return shown.filter((unit): unit is UnitStatus => unit !== undefined && unit.loadState !== 'not-found');
}

function mostActive(units: UnitStatus[]): UnitStatus | undefined {
  return units.find((unit) => unit.activeState !== 'inactive') ?? units[0];
}

/** Lying in a service is not enough: a gateway started by hand lies in cron's or sshd's. */
async function isRunBy(process: ProcessEntry, unit: UnitStatus, program: GatewayProgram): Promise<boolean> {
  if (unit.mainPid === process.pid) return true;
  if (unit.mainPid !== process.parentPid) return false;
  const wrapper = (await commandLineOf(process.parentPid)).join(' ');
  return program.commandPattern?.test(wrapper) ?? false;
}
