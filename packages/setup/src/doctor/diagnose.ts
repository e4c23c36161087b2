import { adoptionCheck } from './checks/adoption.ts';
import { bridgeCheck } from './checks/bridge.ts';
import { configCheck } from './checks/config.ts';
import {
  alertDeliveryCheck,
  alertTargetsCheck,
  daemonCheck,
  healingCheck,
  healthSignalCheck,
} from './checks/daemon.ts';
import { certificatesCheck, modesCheck, sharedUserCheck, sqliteCheck } from './checks/files.ts';
import { clocksCheck, nodeCheck, versionsCheck } from './checks/fleet.ts';
import { jobsCheck } from './checks/jobs.ts';
import { opsCheck } from './checks/ops.ts';
import { permissionsCheck } from './checks/permissions.ts';
import { plainCallersCheck } from './checks/plain-callers.ts';
import { credentialsCheck, encryptionCheck, openServerCheck, serverCheck } from './checks/server.ts';
import { teamsCheck } from './checks/teams.ts';
import { lingeringCheck, unitsCheck } from './checks/units.ts';
import type { Facts } from './facts.ts';
import type { Check, Verdict } from './verdict.ts';
import { wordingFor, type Asker } from './wording.ts';

export const CHECKS = {
  config: configCheck,
  node: nodeCheck,
  sqlite: sqliteCheck,
  lingering: lingeringCheck,
  units: unitsCheck,
  server: serverCheck,
  credentials: credentialsCheck,
  permissions: permissionsCheck,
  daemon: daemonCheck,
  jobs: jobsCheck,
  teams: teamsCheck,
  bridge: bridgeCheck,
  ops: opsCheck,
  adoption: adoptionCheck,
  versions: versionsCheck,
  clocks: clocksCheck,
  'health-signal': healthSignalCheck,
  healing: healingCheck,
  'alert-targets': alertTargetsCheck,
  'alert-delivery': alertDeliveryCheck,
  'open-server': openServerCheck,
  'plain-callers': plainCallersCheck,
  encryption: encryptionCheck,
  certificates: certificatesCheck,
  modes: modesCheck,
  'shared-user': sharedUserCheck,
} satisfies Record<string, Check>;

export interface Diagnosis {
  /** False when a check failed. Warnings do not count. */
  ok: boolean;
  /** At least one entry for each check. */
  checks: ({ check: string } & Verdict)[];
}

export function diagnose(facts: Facts, asker: Asker): Diagnosis {
  const say = wordingFor(facts, asker);
  const checks = Object.entries(CHECKS).flatMap(([check, decide]) =>
    [decide(facts, say)].flat().map((verdict) => ({ check, ...verdict, message: say.redact(verdict.message) })),
  );
  return { ok: checks.every(({ status }) => status !== 'failed'), checks };
}
