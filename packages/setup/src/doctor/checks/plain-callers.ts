import { formatDuration, isCommandName, UNPROVEN } from '@agent-cpr/protocol';
import { DOCTOR } from '../facts.ts';
import { ok, skipped, warning, type Check } from '../verdict.ts';
import { NO_STATUS } from './daemon.ts';

const GUEST_COMMANDS = ['ping', 'status'];

export const plainCallersCheck: Check = ({ daemon, config, fleet, nowMs }, say) => {
  const all = daemon.value?.status?.plain_callers;
  if (!all) return skipped(NO_STATUS);
  const agents = new Set([config.name, ...Object.keys(config.peers), ...(fleet.value ?? []).map(({ agent }) => agent)]);
  const callers = all.filter(({ source, commands }) => {
    const isWatcher = agents.has(source ?? '') && commands.every((command) => command === 'ping');
    return source !== DOCTOR && !isWatcher;
  });
  if (callers.length === 0) return ok('No bot has used the plain subject in the last 7 days.');

  const kept: readonly string[] = config.allow ? (config.allow[UNPROVEN] ?? []) : GUEST_COMMANDS;
  return callers.map(({ source, commands, last_at }) => {
    const used = commands.filter(isCommandName);
    const lost = used.filter((command) => !kept.includes(command)).join(', ');
    const who = source === null ? 'A caller without a label' : say.name(source);
    const ago = formatDuration(nowMs - (Date.parse(last_at) || nowMs));
    const seen = `${who} sent ${used.join(', ')} on the plain subject, last ${ago} ago.`;
    if (!lost) return ok(`${seen} It keeps that while the server admits it, if only as a guest.`);
    const loss = config.allow ? `It is refused ${lost}` : `As a guest it would lose ${lost}`;
    return warning(`${seen} ${loss}. List that under allow.${UNPROVEN}, or invite it.`, say.editConfig);
  });
};
