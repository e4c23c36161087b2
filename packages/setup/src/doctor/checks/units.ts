import type { UnitFacts } from '../facts.ts';
import { failed, listed, ok, skipped, warning, type Check, type Verdict } from '../verdict.ts';
import type { Wording } from '../wording.ts';

const ENABLE_LINGER = 'sudo loginctl enable-linger "$(id -un)"';
const NO_DAEMON = 'This host runs no service.';

export const lingeringCheck: Check = ({ isLingering, expectsDaemon }) => {
  if (isLingering) return ok('Services start at boot, and stay after a logout.');
  if (!expectsDaemon) return skipped(NO_DAEMON);
  return warning('Lingering is off, so services stop at the last logout and do not start at boot.', ENABLE_LINGER);
};

export const unitsCheck: Check = ({ units, expectsDaemon, configError }, say) => {
  const all = units.value ?? [];
  if (all.every(({ owner }) => owner === 'none')) {
    if (!expectsDaemon) return skipped(NO_DAEMON);
    return units.value
      ? warning('No unit is installed, so nothing restarts the daemon.', say.cpr('install'))
      : warning("This user's systemd manager does not answer, so no unit can run.", ENABLE_LINGER);
  }
  const relevant = all.filter(({ isNeeded, owner }) => isNeeded || owner === 'cpr');
  const problems = relevant.flatMap((unit) => problemOf(unit, say) ?? []);
  if (problems.length > 0) return problems;
  const names = listed(relevant.map(({ name }) => name));
  return ok(`${names}: enabled${configError === undefined ? ', active and up to date' : ' and active'}.`);
};

function problemOf(unit: UnitFacts, say: Wording): Verdict | undefined {
  const { name, missingFiles } = unit;
  const install = say.cpr('install');
  if (!unit.isNeeded) return warning(`${name} is no longer needed.`, install);
  if (unit.owner === 'none') return warning(`${name} is not installed.`, install);
  if (unit.owner === 'other') return warning(`${name} is masked, or was written by something else.`, install);
  if (missingFiles.length > 0)
    return failed(`${name} cannot start without ${listed(missingFiles.map((path) => say.path(path)))}.`, install);
  if (!unit.isActive) return failed(`${name} is not running.`, `systemctl --user restart ${name}`);
  if (!unit.isEnabled) return warning(`${name} does not start at boot.`, `systemctl --user enable ${name}`);
  if (unit.runsOtherCode) return warning(`${name} runs other code than is installed.`, install);
  if (unit.isOutdated) return warning(`${name} is not what this installation would write.`, install);
  return undefined;
}
