import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { get, type IncomingMessage } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { freePort } from '@agent-cpr/http';
import { ownProgram, shellQuote } from '@agent-cpr/proc';
import { stringify } from 'yaml';
import type { Lab } from './lab.ts';
import type { Mesh } from './mesh.ts';
import { baselineFile } from './programs.ts';

const PROBE_WAIT_MS = 30_000;

/** A small program with a pid file and a health URL, which any supervisor can watch. */
export interface Service {
  name: string;
  port: number;
  pidFile: string;
  startScript: string;
  /** Asks from outside. `checks` counts this process's requests for /health, which a probe is not. */
  probe(): Promise<{ pid: number; checks: number }>;
  starts(): number;
}

export async function startService(lab: Lab, name: string): Promise<Service> {
  const port = await freePort();
  const pidFile = join(lab.folder, name, 'pid');
  const startsFile = lab.write(`${name}/starts`, '');
  const program = [process.execPath, baselineFile('service.mjs'), String(port)].map(shellQuote).join(' ');
  // The subshell stays to reap the program: Monit takes a zombie for a living process.
  const script = `echo >> ${shellQuote(startsFile)}\n(${program} & echo $! > ${shellQuote(pidFile)}; wait) >/dev/null 2>&1 &\n`;
  const service: Service = {
    name,
    port,
    pidFile,
    // Monit gives its programs a new environment, and the lab finds its own by this variable.
    startScript: lab.write(`${name}/start.sh`, `export CPR_BENCH=${shellQuote(lab.folder)}\n${script}`),
    async probe() {
      const request = get(`http://127.0.0.1:${port}/`, { agent: false, signal: AbortSignal.timeout(PROBE_WAIT_MS) });
      const [response] = (await once(request, 'response')) as [IncomingMessage];
      return (await json(response)) as { pid: number; checks: number };
    },
    starts: () => readFileSync(startsFile).length,
  };
  await lab.run(['/bin/sh', service.startScript]);
  await lab.waitFor(name, () => service.probe());
  return service;
}

/** Starts a daemon that heals the service, with these settings beside the defaults. */
export function superviseWithDaemon({ lab, url }: Mesh, service: Service, gateway: object, watch: object): void {
  const config = {
    name: service.name,
    nats: { servers: [url] },
    gateway: {
      kind: 'service',
      start: ['/bin/sh', service.startScript],
      pid_file: service.pidFile,
      health_url: `http://127.0.0.1:${service.port}/health`,
      ...gateway,
    },
    watch: { heal: true, restarts: 1000, ...watch },
  };
  lab.write(`${service.name}/config.yaml`, stringify(config));
  lab.start(ownProgram('agent-cpr'), { CPR_HOME: join(lab.folder, service.name) });
}
