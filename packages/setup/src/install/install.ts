import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { Config, ConfigFlags } from '@agent-cpr/config';
import { journalOf, withoutVariables } from '@agent-cpr/proc';
import { MeshError, messageOf } from '@agent-cpr/protocol';
import { createRedactor } from '@agent-cpr/redact';
import { LOG_LINES, readableLogLine } from '../daemon-log.ts';
import { interruptibly } from '../interruption.ts';
import { refreshPermissions } from '../mesh/permissions.ts';
import { planDaemonUnit, type DaemonUnit } from './daemon-unit.ts';
import {
  control,
  DAEMON_UNIT,
  isLingering,
  isTarget,
  isUp,
  lingerCommand,
  reachManager,
  SERVER_UNIT,
  statusOf,
  TARGET_UNIT,
  type Manager,
  type UnitPlace,
} from './manager.ts';
import { readInvocation, type Invocation } from './old-unit.ts';
import { awaitDaemon, awaitUnit, type Patience, type Proof } from './proof.ts';
import { runsServer } from './server-unit.ts';
import { carryOut, isForeignUnit, planSteps, requireUnmasked, type Step } from './steps.ts';
import { backupFolder, isPresent, restoreUnit, saveUnit, withUnitFolderLock } from './unit-files.ts';

export interface InstallOptions extends ConfigFlags {
  /** How long each service has to start and answer. */
  timeoutMs?: number;
  say?: (line: string) => void;
}

export interface Installed extends Proof {
  agent: string;
  servers: string[];
  /** The daemon's unit file. */
  unit: string;
  units: { name: string; action: Step['action'] }[];
  /** Where the unit that this one replaced is kept. */
  backup: string | null;
  /** Null when lingering is on. */
  linger_command: string | null;
}

/** Writes, enables and starts the units that the config needs. When one does not answer, all is put back as it was. */
export async function install(options: InstallOptions): Promise<Installed> {
  const manager = await reachManager();
  const place = { folder: manager.unitFolder, name: DAEMON_UNIT };
  return withUnitFolderLock(place.folder, async () => {
    await control('daemon-reload');
    const daemon = await planDaemon(place, manager, options);
    const steps = await planSteps(place.folder, daemon, options.say ?? (() => undefined));
    // Before the services start, since a subscription that was refused is not tried again.
    if (await runsServer(daemon.config)) await refreshPermissions(daemon.config);
    const proof = await interruptibly((signal) =>
      applyOrUndo(steps, daemon.config, { timeoutMs: options.timeoutMs, signal }),
    );
    return {
      agent: daemon.config.name,
      servers: daemon.config.nats.servers,
      unit: join(place.folder, place.name),
      units: steps.map((step) => ({ name: step.place.name, action: step.action })),
      ...proof,
      backup: (await isPresent(backupFolder(place))) ? backupFolder(place) : null,
      linger_command: isLingering() ? null : lingerCommand(),
    };
  });
}

async function planDaemon(place: UnitPlace, manager: Manager, flags: ConfigFlags): Promise<DaemonUnit> {
  const before = await statusOf(place);
  requireUnmasked(before);
  const old = before.loadState === 'not-found' ? [] : [await readInvocation(before, manager)];
  const shell: Invocation = {
    flags: {},
    // When sudo kept the caller's HOME, these are the caller's too.
    env: process.env.HOME === manager.env.HOME ? process.env : withoutVariables(process.env, /^XDG_/),
  };
  // Someone else's unit is kept as it was meant; one from an earlier install follows the shell.
  const others = (await isForeignUnit(place, before)) ? [...old, shell] : [shell, ...old];
  return planDaemonUnit(place, manager, [{ flags, env: {} }, ...others]);
}

async function applyOrUndo(steps: Step[], config: Config, patience: Patience): Promise<Proof> {
  const startedMs = Date.now();
  const hasServer = steps.some(({ place, plan }) => place.name === SERVER_UNIT && plan);
  const saved: Step[] = [];
  const undos: (() => Promise<void>)[] = [];
  let proof: Proof = { pid: undefined, verified: 'ready' };
  let current: Step | undefined;
  try {
    for (current of steps) {
      const { place, plan, before, copy, isForeign } = current;
      if (current.action !== 'unchanged') {
        await saveUnit(place, copy, isUp(before) && !isTarget(place));
        saved.push(current);
      }
      if (plan?.prepare) undos.push(await plan.prepare());
      await carryOut(current);
      if (place.name === DAEMON_UNIT) proof = await awaitDaemon(place, config, isForeign || hasServer, patience);
      else if (plan?.isServing)
        await awaitUnit(place, patience, async (pid) =>
          (await plan.isServing?.(pid)) ? true : new MeshError('failed', 'It runs, but does not serve.'),
        );
    }
    for (const { action, place } of steps) if (action === 'unchanged') await control('enable', place.name);
    // Last, so that undoing never has to stop it, and with it a service that was left alone.
    await control('start', TARGET_UNIT);
  } catch (error) {
    const journal = current ? await journalOf(current.before, LOG_LINES, startedMs) : [];
    const outcome = await rollBack(saved, undos);
    throw new MeshError(
      'failed',
      `The new ${current?.label ?? 'unit'} did not answer. ${messageOf(error)} ${outcome}`,
      {
        // Its first lines may be the older daemon's, which nothing has redacted.
        log: createRedactor(config.secrets).lines(journal.map(readableLogLine)),
        nextStep:
          (error instanceof MeshError ? error.nextStep : undefined) ?? 'Mend the cause, and run `cpr install` again.',
      },
    );
  }
  for (const { copy, isForeign } of saved) if (!isForeign) await rm(copy, { recursive: true });
  return proof;
}

/** Puts back each unit, whether or not another could be, and says how that went. */
async function rollBack(saved: Step[], undos: (() => Promise<void>)[]): Promise<string> {
  const sentences: string[] = [];
  for (const { place, copy, before } of saved)
    try {
      const isRunning = await restoreUnit(place, copy);
      if (before.loadState !== 'not-found')
        sentences.push(`The ${place.name} from before is back${isRunning ? ' and was started' : ''}.`);
    } catch (error) {
      const kept = existsSync(copy) ? ` The unit from before is in ${copy}.` : '';
      sentences.push(`Undoing ${place.name} failed too: ${messageOf(error)}${kept}`);
    }
  await Promise.allSettled(undos.map((undo) => undo()));
  return sentences.join(' ') || 'Nothing was installed.';
}
