import { announce, listen, routeReply } from '@agent-cpr/bus';
import { opsSubjects } from '@agent-cpr/calls';
import { gateFile, loadGateSettings } from '@agent-cpr/gates';
import type { Service, ServiceEvents } from '@agent-cpr/runtime';

export async function startGate({ config }: Service): Promise<ServiceEvents> {
  const settings = await loadGateSettings(config.name, gateFile(config.paths, config.name), config.paths.stateDir);
  return {
    opened(connection) {
      listen(connection, opsSubjects.gate(settings.name, '*'), ({ subject, reply }) => {
        const route = routeReply(subject.split('.').at(-1) ?? '', reply, undefined);
        if (route.subject) announce(connection, route.subject, { ok: true, result: { outcome: 'ready' } });
      });
    },
    up: () => undefined,
    stop: () => Promise.resolve(),
  };
}
