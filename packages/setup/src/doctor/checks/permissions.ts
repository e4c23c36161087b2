import { failed, listed, ok, skipped, warning, type Check } from '../verdict.ts';

export const permissionsCheck: Check = ({ isServerConfigStale, refusedCalls, record, isServedElsewhere }, say) => {
  const update = say.cpr('init --update-permissions');
  const refused = refusedCalls.value ?? [];
  if (isServerConfigStale)
    return failed("This host's server config has the permissions of another version of agent-cpr.", update);
  if (refused.length > 0) {
    const fault = `The server has the permissions of an older version: it refuses ${listed(refused)}.`;
    const isOurs = record !== undefined || isServedElsewhere === true || isServerConfigStale === false;
    return isOurs
      ? failed(`${fault} Run the fix on each server's host.`, update)
      : warning(`${fault} Grant these subjects in its config.`, say.cpr('init --print-permissions'));
  }
  if (refusedCalls.value) return ok('The server grants this login the calls of this version.');
  return isServerConfigStale === false
    ? ok("This host's server config has the permissions of this version.")
    : skipped('Permissions cannot be compared without a login that may ask about jobs.');
};
