import type { Config } from '@agent-cpr/config';
import { createRedactor } from '@agent-cpr/redact';
import { createLog, Link, type Service } from '@agent-cpr/runtime';
import type { Backend } from './backend.ts';
import { startBridge } from './start.ts';

/** Runs a whole bridge in this process, with this backend, as the benchmarks do. Load `config` with `service: 'bridge'`. */
export async function embedBridge(config: Config, backend: Backend): Promise<{ stop(): Promise<void> }> {
  const stopping = new AbortController();
  const redactor = createRedactor(config.secrets);
  const log = createLog({ service: 'bridge' }, { redactor }, 'silent');
  const service: Service = {
    config,
    redactor,
    log,
    isInsecure: false,
    stopping: stopping.signal,
    fail: (error) => stopping.abort(error),
  };
  const events = await startBridge(service, backend);
  const link = new Link(log, `agent-cpr bridge ${config.name}`, { down: () => undefined, ...events });
  link.open(config.nats);
  return {
    async stop() {
      stopping.abort();
      await events.stop();
      await link.close();
    },
  };
}
