import { DAEMON_UNIT } from '../../install/manager.ts';
import { failed, ok, skipped, warning, type Check } from '../verdict.ts';

export const NO_STATUS = "This host's daemon gave no status.";
const NO_DAEMON = 'This host runs no daemon.';
const BROKEN_CONFIG = 'The config cannot be read.';

export const daemonCheck: Check = ({ daemon: { value, failure }, config, units, expectsDaemon, logins }, say) => {
  const name = say.name(config.name);
  const hasUnit = units.value?.some((unit) => unit.name === DAEMON_UNIT && unit.owner === 'cpr');
  const restart = hasUnit ? 'systemctl --user restart agent-cpr' : say.cpr('install');
  const refusal = value?.status?.findings.find(({ code }) => code === 'reload_refused');
  const refused = `${name} refused its last reload, and runs on the config from before.`;
  if (refusal?.next_step?.startsWith('Restart')) return warning(`${refused} That change needs a restart.`, restart);
  if (refusal) return warning(refused, say.editConfig);
  if (value) return ok(`${name} answers, and runs ${say.version(value.version)}.`);
  if (!expectsDaemon) return skipped(NO_DAEMON);
  if (!logins.at(-1)?.denied.value) return skipped(`${name} cannot be asked without a server and a login.`);
  if (failure === 'forbidden')
    return warning(`This login may not ping ${name}. Check allow, and the server's permissions.`, say.editConfig);
  return failed(
    failure === 'foreign_reply' ? `An older daemon answers for ${name}.` : `${name} does not answer.`,
    restart,
  );
};

export const healthSignalCheck: Check = ({ daemon, config: { name, gateway }, configError, expectsDaemon }, say) => {
  if (!expectsDaemon) return skipped(NO_DAEMON);
  const status = daemon.value?.status;
  const has = (wanted: string): boolean => status?.findings.some(({ code }) => code === wanted) ?? false;
  if (has('gateway_absent'))
    return warning(
      'The daemon finds no gateway to watch. The fix says where it looked.',
      say.cpr(`status ${say.name(name)}`),
    );
  if (has('health_url_wrong')) return warning('gateway.health_url answers with a client error.', say.editConfig);
  const isConfigured = Boolean(gateway.healthUrl ?? gateway.probe ?? gateway.heartbeatFile ?? gateway.telegramQueue);
  const isHeard = typeof status?.gateway.responsive === 'boolean';
  if (!has('responsiveness_unknown') && (isHeard || isConfigured)) return ok('The gateway has a health signal.');
  // Hermes may have a signal of its own, which shows only while it runs.
  if (!has('responsiveness_unknown') && (gateway.kind === 'hermes' || configError !== undefined))
    return skipped('No running gateway was seen.');
  return warning(
    'The gateway has no health signal, so a deaf one looks well. Set gateway.health_url, probe or heartbeat_file.',
    say.editConfig,
  );
};

export const healingCheck: Check = ({ daemon, config, configError, expectsDaemon }, say) => {
  if (!expectsDaemon) return skipped(NO_DAEMON);
  const heals = daemon.value?.status?.heals ?? (configError === undefined ? config.watch.heal : undefined);
  if (heals === undefined) return skipped(BROKEN_CONFIG);
  if (heals && config.watch.restarts > 0) return ok('A dead or deaf gateway is restarted.');
  const cause = heals ? 'Raise watch.restarts above 0' : config.watch.heal ? 'Reload the daemon' : 'Set watch.heal';
  return warning(`Healing is off, so a dead gateway stays dead. ${cause}.`, say.editConfig);
};

export const alertTargetsCheck: Check = ({ config, configError, expectsDaemon }, say) => {
  if (!expectsDaemon) return skipped(NO_DAEMON);
  if (configError !== undefined) return skipped(BROKEN_CONFIG);
  if (config.alerts.length > 0 && config.alerts.every((name) => config.targets[name]?.kind === 'peer'))
    return warning(
      'Alerts go only to peers. None hears of its own gateway, or of a lost server or orchestrator. Add a target of another kind.',
      say.editConfig,
    );
  return config.alerts.length > 0
    ? ok(`Alerts go to ${config.alerts.map((name) => say.name(name)).join(', ')}.`)
    : warning('This daemon can tell nobody of a fault. Add a target, and list it under alerts.', say.editConfig);
};

export const alertDeliveryCheck: Check = ({ daemon }, say) => {
  const findings = daemon.value?.status?.findings;
  if (!findings) return skipped(NO_STATUS);
  const targets = findings
    .filter(({ code }) => code === 'alert_undelivered')
    .map(({ message }) => say.name(/reached ([\w-]+):/.exec(message)?.[1] ?? ''));
  if (targets.length === 0) return ok('No alert is waiting.');
  const message = `An alert has not reached ${[...new Set(targets)].join(', ')}. The daemon's status has the reason.`;
  return failed(message, say.editConfig);
};
