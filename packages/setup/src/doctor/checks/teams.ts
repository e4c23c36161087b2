import type { TeamFacts } from '../facts.ts';
import { failed, ok, skipped, warning, type Check, type Verdict } from '../verdict.ts';
import type { Wording } from '../wording.ts';

export const teamsCheck: Check = ({ teams }, say) => {
  if (!teams.value) return skipped('Teams cannot be checked unless an orchestrator answers this login.');
  if (teams.value.length === 0) return ok('There is no team to check.');
  return teams.value.flatMap((team) => [...workerVerdicts(team, say), ...userVerdicts(team, say)]);
};

function workerVerdicts({ job, host, checks }: TeamFacts, say: Wording): Verdict[] {
  const [team, worker] = [say.name(job), say.name(host)];
  if (checks.failure === 'forbidden') return [skipped(`${team}: only an operator may have its worker try it out.`)];
  if (checks.failure === 'timeout')
    return [failed(`${team}: the worker ${worker} did not finish its checks in time.`, say.cpr('doctor --timeout 3m'))];
  if (!checks.value) {
    const why = 'It is down, of an older version, or was started before the permissions were updated. Restart it.';
    return [failed(`${team}: the worker ${worker} does not try it out. ${why}`, say.cpr('cron status'))];
  }
  return checks.value.map((check) => {
    const message = `${team}, ${say.text(check.name)}: ${say.text(check.detail)}`;
    return check.ok ? ok(message) : failed(message, check.fix ? say.text(check.fix) : say.cpr(`cron show ${team}`));
  });
}

function userVerdicts({ job, sharesUser }: TeamFacts, say: Wording): Verdict[] {
  const message = `${say.name(job)}: its members run as the worker's own OS user, so they can read its keys and all else of that user's. Make a user for them, and name it in run_as.`;
  return sharesUser ? [warning(message, 'sudo useradd --create-home agent')] : [];
}
