import { formatDuration } from '@agent-cpr/protocol';
import { isOlder } from '../../versions.ts';
import { failed, listed, ok, skipped, warning, type Check } from '../verdict.ts';

const OLDEST_NODE = '20.0.0';
/** A heartbeat's time on the way counts as skew, so less than this says nothing. */
const SKEW_MS_MAX = 5000;

export const nodeCheck: Check = ({ nodeVersion }) =>
  isOlder(nodeVersion, OLDEST_NODE)
    ? failed(`Node ${nodeVersion} is older than ${OLDEST_NODE}.`, 'sudo npx --yes n lts')
    : ok(`Node ${nodeVersion} is supported.`);

export const versionsCheck: Check = ({ fleet, version }, say) => {
  const known = (fleet.value ?? []).filter((agent) => agent.version !== null);
  if (known.length === 0) return skipped(`This is agent-cpr ${version}. No daemon was heard.`);
  const others = known.filter((agent) => agent.version !== version);
  if (others.length === 0) return ok(`This command and every daemon heard (${known.length}) run ${version}.`);
  const names = listed(others.map((agent) => `${say.name(agent.agent)} runs ${say.version(agent.version ?? '')}`));
  const message = `This is agent-cpr ${version}, but ${names}. Upgrade the older hosts, and run the fix on each.`;
  return warning(message, say.cpr('install'));
};

export const clocksCheck: Check = ({ fleet }, say) => {
  const skews = (fleet.value ?? []).flatMap(({ agent, clock_skew_ms: ms }) => (ms === null ? [] : { agent, ms }));
  if (skews.length === 0) return skipped('No daemon was heard.');
  const off = skews
    .filter(({ ms }) => Math.abs(ms) > SKEW_MS_MAX)
    .map(({ agent, ms }) => `${say.name(agent)} is ${formatDuration(Math.abs(ms))} ${ms > 0 ? 'ahead' : 'behind'}`);
  return off.length === 0
    ? ok(`Every clock heard is within ${formatDuration(SKEW_MS_MAX)} of this one.`)
    : warning(`By this host's clock, ${listed(off)}. Run the fix on both hosts.`, 'sudo timedatectl set-ntp true');
};
