import { dirname } from 'node:path';
import { formatDuration } from '@agent-cpr/protocol';
import { failed, ok, skipped, warning, type Check } from '../verdict.ts';

const RENEW_WITHIN_MS = 30 * 86_400_000;
const UNREAD = 'The files could not be read in time.';

export const modesCheck: Check = ({ privateFiles, config, configError }, say) => {
  if (!privateFiles.value) return skipped(UNREAD);
  // The URL of a target is as good as a password.
  const hasSecrets = configError !== undefined || config.secrets.length + Object.keys(config.targets).length > 0;
  const problems = privateFiles.value.flatMap(({ path, mode }) => {
    const shown = say.path(path);
    const has = `${shown} has mode ${(mode & 0o777).toString(8)}`;
    const isConfig = path === config.paths.configFile;
    if (!isConfig) return mode & 0o077 ? failed(`${has}, which is not private.`, `chmod 600 ${shown}`) : [];
    if (mode & 0o002) return failed(`${has}, so anyone can have the daemon run a command.`, `chmod 600 ${shown}`);
    return hasSecrets && mode & 0o077 ? warning(`${has}, and may hold secrets.`, `chmod 600 ${shown}`) : [];
  });
  return problems.length > 0 ? problems : ok('No key or secret is open to other users.');
};

export const sharedUserCheck: Check = ({ privateFiles, config, expectsDaemon }, say) => {
  if (!privateFiles.value) return skipped(UNREAD);
  const keys = privateFiles.value.filter(({ isKey }) => isKey);
  const rule = "Processes of one OS user can read each other's keys.";
  const other = keys.find(({ path }) => path !== config.nats.nkey && path !== config.nats.creds);
  if (!other || !expectsDaemon) return ok(`${rule} No agent here can read another identity's.`);
  return warning(
    `${rule} This user's agent can act as each identity in ${say.path(dirname(other.path))}. To prevent that, move the agent to an OS user of its own, with its own invite.`,
    'sudo useradd --create-home agent',
  );
};

export const certificatesCheck: Check = ({ certificates, servers, nowMs }, say) => {
  if (!certificates.value) return skipped(UNREAD);
  const all = [
    ...certificates.value.map(({ path, endsMs }) => ({
      what: say.path(path),
      endsMs,
      fix: `openssl x509 -noout -subject -issuer -enddate -in ${say.path(path)}`,
    })),
    ...servers.flatMap(({ url, greeting }) => {
      const endsMs = greeting.value?.certificateEndsMs;
      const what = `The certificate of ${say.server(url)}`;
      return endsMs === undefined ? [] : { what, endsMs, fix: 'systemctl --user reload agent-cpr-nats' };
    }),
  ];
  const problems = all.flatMap(({ what, endsMs, fix }) => {
    const leftMs = endsMs - nowMs;
    const advice = 'Replace it, and reload the server that uses it.';
    if (leftMs <= 0) return failed(`${what} expired ${formatDuration(-leftMs)} ago. ${advice}`, fix);
    return leftMs < RENEW_WITHIN_MS ? warning(`${what} expires in ${formatDuration(leftMs)}. ${advice}`, fix) : [];
  });
  if (problems.length > 0) return problems;
  return ok(all.length > 0 ? `No certificate expires within ${formatDuration(RENEW_WITHIN_MS)}.` : 'None is in use.');
};

export const sqliteCheck: Check = ({ sqlite: { value } }, say) => {
  if (!value) return skipped('The module could not be tried in time.');
  if (value.loads) return ok(`The module works under ${say.path(value.node)}.`);
  return failed(
    `The module does not load under ${say.path(value.node)}, as after an upgrade of Node. No session can be repaired.`,
    `(cd ${say.path(value.folder)} && PATH=${say.path(dirname(value.node))}:"$PATH" npm rebuild better-sqlite3)`,
  );
};
