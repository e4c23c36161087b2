import { ServiceLine } from '@agent-cpr/client';
import { loadBridgeSettings } from '@agent-cpr/peers';
import type { Service, ServiceEvents } from '@agent-cpr/runtime';

export async function startBridge(service: Service): Promise<ServiceEvents> {
  const line = new ServiceLine('bridge', service);
  await loadBridgeSettings(service.config);
  return {
    opened: (connection) => line.opened(connection),
    up: () => void line.up(() => undefined),
    stop: () => Promise.resolve(),
  };
}
