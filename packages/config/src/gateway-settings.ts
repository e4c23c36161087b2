import { MeshError } from '@agent-cpr/protocol';
import { expandPath, type Variables } from './paths.ts';
import type { FileGateway } from './schema.ts';
import type { ConfigFlags, GatewaySettings } from './types.ts';

export function gatewaySettingsFrom(
  file: FileGateway,
  folder: string,
  flags: ConfigFlags,
  env: Variables,
): GatewaySettings {
  const path = (typed: string | undefined): string | undefined => typed && expandPath(typed, folder, env);
  const queue = file.telegram_queue;
  const shared = {
    unit: file.unit,
    healthUrl: file.health_url,
    healthTimeoutMs: file.health_timeout,
    stopGraceMs: file.stop_grace,
    startTimeoutMs: file.start_timeout,
    stableForMs: file.stable_for,
    check: file.check,
    logFile: path(file.log_file),
    probe: file.probe,
    heartbeatFile: path(file.heartbeat_file),
    heartbeatMaxAgeMs: file.heartbeat_max_age,
    telegramQueue: queue?.enabled
      ? { token: queue.token, apiUrl: queue.api_url, stuckForMs: queue.stuck_for }
      : undefined,
  };
  if (file.kind === 'service') {
    if (flags.hermesHome)
      throw new MeshError('usage', '--hermes-home was given, but the config has a gateway of kind service.', {
        nextStep: 'Drop one of the two.',
      });
    return {
      kind: 'service',
      ...shared,
      start: file.start,
      pidFile: path(file.pid_file),
      configFile: path(file.config_file),
    };
  }
  const overriding = flags.hermesHome ?? (env.HERMES_HOME || undefined);
  return {
    kind: 'hermes',
    ...shared,
    home: overriding ? expandPath(overriding, '.', env) : expandPath(file.home ?? '~/.hermes', folder, env),
    bin: file.bin?.includes('/') ? path(file.bin) : file.bin,
  };
}
