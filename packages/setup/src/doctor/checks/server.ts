import { meshFiles, SERVER_UNIT } from '@agent-cpr/config';
import { isLoopbackUrl } from '@agent-cpr/http';
import { isOlder } from '../../versions.ts';
import type { Facts } from '../facts.ts';
import { failed, listed, ok, skipped, warning, type Check } from '../verdict.ts';
import type { Wording } from '../wording.ts';

const OLDEST_SERVER = '2.9.0';

/** When their disk fills, these delete their record of the cluster's streams: see docs/chaos.md. */
const isUnsafeInCluster = (version: string): boolean =>
  isOlder(version, '2.12.9') || (!isOlder(version, '2.13') && isOlder(version, '2.14.1'));

function startServer({ units, isServedElsewhere }: Facts, url: string, say: Wording): string {
  const unit = units.value?.find(({ name }) => name === SERVER_UNIT);
  if (unit?.isNeeded) return unit.owner === 'cpr' ? 'systemctl --user restart agent-cpr-nats' : say.cpr('install');
  return isLoopbackUrl(url) && !isServedElsewhere
    ? say.cpr(`up --only nats --port ${new URL(url).port}`)
    : say.editConfig;
}

export const serverCheck: Check = (facts, say) => {
  if (facts.servers.length === 0) return skipped('The config does not say which server to ask.');
  const anyAnswers = facts.servers.some(({ greeting }) => greeting.value);
  return facts.servers.map(({ url, greeting }) => {
    if (!greeting.value) {
      const isHere = url === facts.record?.servers[0] || (isLoopbackUrl(url) && !facts.isServedElsewhere);
      const advice = isHere ? '' : ' Check nats.servers, and run the doctor on its host.';
      const message = `No NATS server answers at ${say.server(url)}.${advice}`;
      return (anyAnswers ? warning : failed)(message, startServer(facts, url, say));
    }
    const { version } = greeting.value;
    const message = `nats-server ${say.version(version)} answers at ${say.server(url)}.`;
    // Debian 12 and 13 have none that is new enough, so apt is no fix.
    if (facts.servers.length > 1 && isUnsafeInCluster(version))
      return warning(
        `${message} A cluster of that version can lose its whole store when disks fill. ` +
          "On one host at a time, put the newest of NATS' own releases in /usr/local/bin, and run the fix.",
        `${say.cpr('install')} && systemctl --user restart agent-cpr-nats`,
      );
    if (!isOlder(version, OLDEST_SERVER)) return ok(message);
    const advice = `It is older than ${OLDEST_SERVER}. Upgrade it on its host.`;
    return warning(`${message} ${advice}`, 'sudo apt-get install --only-upgrade nats-server');
  });
};

export const credentialsCheck: Check = ({ logins, servers }, say) => {
  if (logins.length === 0) return skipped('The config does not say which login to use.');
  return logins.map(({ role, denied: { value, failure } }) => {
    const login = `The ${role}'s login`;
    if (value?.length === 0) return ok(`${login} is accepted, and may do its job.`);
    if (value) {
      const message = `${login} may not use ${listed(value)}. Grant that in the server's config, or use another login.`;
      return failed(message, say.editConfig);
    }
    if (failure === 'config') return failed(`${login} names a key or certificate that is unusable.`, say.editConfig);
    if (failure === 'forbidden')
      return failed(`${login} is refused. Correct it, or join again with a new invite.`, say.editConfig);
    if (!servers.some(({ greeting }) => greeting.value)) return skipped(`${login} cannot be tried without a server.`);
    return failed(`${login} cannot connect, though the server answers. Check nats.ca and TLS.`, say.editConfig);
  });
};

export const openServerCheck: Check = ({ servers, config, units, record }, say) => {
  const isOurs = units.value?.some(({ name, isNeeded }) => name === SERVER_UNIT && isNeeded);
  const verdicts = servers.flatMap(({ url, stranger: { value } }) => {
    if (!value) return [];
    const where = `At ${say.server(url)}, a client without a login`;
    const index = record?.servers.indexOf(url) ?? -1;
    if (!value.asSender && index >= 0 && value.onPlain !== record?.guest) {
      const fault = value.onPlain
        ? 'is admitted, though mesh.json says closed to guests'
        : 'is refused, though mesh.json says open to guests';
      const step = index === 0 ? 'Restart the server.' : 'Invite and join its host again, and run the fix there.';
      return (value.onPlain ? failed : warning)(`${where} ${fault}. ${step}`, say.cpr('install'));
    }
    if (!value.asSender)
      return ok(`${where} ${value.onPlain ? 'is a guest: it may use the plain subject only' : 'can send no command'}.`);
    const who = isLoopbackUrl(url) ? 'every user of this host' : 'whoever can reach it';
    return (isLoopbackUrl(url) ? warning : failed)(
      `${where} can send as anyone. No sender is proven, and ${who} can run any sender's commands.`,
      isOurs ? say.edit(meshFiles(config).serverConfig) : say.cpr('init'),
    );
  });
  return verdicts.length > 0 ? verdicts : skipped('No server could be probed.');
};

export const encryptionCheck: Check = ({ servers, config: { nats } }, say) => {
  if (servers.length === 0) return skipped('The config does not say which server to ask.');
  const remote = servers.filter(({ url }) => !isLoopbackUrl(url));
  if (remote.length === 0) return ok('Traffic to the server stays on this host.');
  if (nats.ca ?? nats.cert ?? nats.servers.some((url) => url.startsWith('tls:')))
    return ok('This host talks to its servers only over TLS.');
  return remote.map(({ url, greeting }) =>
    warning(
      greeting.value?.requiresTls
        ? `This host would accept an impostor of ${say.server(url)} that offers no TLS. Write its URL with tls://.`
        : `Traffic to ${say.server(url)} has no TLS. Unless a VPN carries it, give the server a certificate and set nats.ca.`,
      say.editConfig,
    ),
  );
};
