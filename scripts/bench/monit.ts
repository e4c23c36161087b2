import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { findSystemProgram, shellQuote } from '@agent-cpr/proc';
import type { Lab } from './lab.ts';
import type { Service } from './service.ts';

/** What both supervisors are told. Monit takes only whole seconds for its interval. */
export interface Rules {
  everyS: number;
  failures: number;
  healthTimeoutS: number;
  stopGraceS: number;
}

export function monit(): string {
  const found = findSystemProgram('monit');
  if (!found) throw new Error('The baseline needs Monit. Install it: apt install monit');
  return found;
}

/** Starts a Monit of our own, without its web server, and with all its files in the lab. */
export function superviseWithMonit(lab: Lab, service: Service, rules: Rules): void {
  const { name, port, pidFile, startScript } = service;
  // As the daemon stops a process: SIGTERM, SIGCONT in case it is frozen, and SIGKILL after the grace.
  const stopScript = lab.write(
    `${name}/stop.sh`,
    `pid=$(cat ${shellQuote(pidFile)})
kill -TERM "$pid"; kill -CONT "$pid"
timeout ${rules.stopGraceS} sh -c 'while kill -0 "$0"; do sleep 0.01; done' "$pid" || kill -KILL "$pid"
exit 0
`,
  );
  const own = (file: string): string => join(lab.folder, name, `monit.${file}`);
  // With its default of 30 s, Monit can sit out the whole start time-out.
  const control = lab.write(
    `${name}/monitrc`,
    `set daemon ${rules.everyS}
set log "${own('log')}"
set pidfile "${own('pid')}"
set idfile "${own('id')}"
set statefile "${own('state')}"
check process ${name} with pidfile "${pidFile}"
  start program = "/bin/sh ${startScript}" with timeout 2 seconds
  stop program = "/bin/sh ${stopScript}" with timeout ${rules.stopGraceS + 2} seconds
  if failed host 127.0.0.1 port ${port} protocol http request "/health"
    with timeout ${rules.healthTimeoutS} seconds for ${rules.failures} cycles then restart
`,
  );
  chmodSync(control, 0o600);
  lab.start([monit(), '-I', '-c', control]);
}
