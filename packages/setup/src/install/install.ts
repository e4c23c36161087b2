import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import type { Config, ConfigFlags } from '@agent-cpr/config';
import { journalOf, pollUntil, withoutVariables } from '@agent-cpr/proc';
import { MeshError, messageOf } from '@agent-cpr/protocol';
import { createRedactor } from '@agent-cpr/redact';
import { pingProblem } from '../ask.ts';
import { LOG_LINES, readableLogLine } from '../daemon-log.ts';
import { interruptibly } from '../interruption.ts';
import { planDaemonUnit, type DaemonUnit } from './daemon-unit.ts';
import {
  control,
  DAEMON_UNIT,
  isOwnUnit,
  isUp,
  lingerCommand,
  reachManager,
  statusOf,
  stopUnit,
  type Manager,
  type UnitPlace,
} from './manager.ts';
import { readInvocation, requireSafeToStop, type Invocation } from './old-unit.ts';
import {
  backupFolder,
  isPresent,
  loginFile,
  removeCompanions,
  replaceFile,
  restoreUnit,
  saveUnit,
  withUnitFolderLock,
} from './unit-files.ts';

const ANSWER_TIMEOUT_MS = 30_000;

export interface InstallOptions extends ConfigFlags {
  /** How long the new daemon has to start and answer. */
  timeoutMs?: number;
}

interface Proof {
  pid: number | undefined;
  /** `ready` means that the daemon told systemd so, but that no server was there to carry a ping. */
  verified: 'ping' | 'ready';
}

export interface Installed extends Proof {
  agent: string;
  servers: string[];
  unit: string;
  /** Where the unit that this one replaced is kept. */
  backup: string | null;
  /** Null when lingering is on. */
  linger_command: string | null;
}

/** Writes, enables and starts the daemon's unit. When the daemon does not answer, all is put back as it was. */
export async function install(options: InstallOptions): Promise<Installed> {
  const manager = await reachManager();
  const place = { folder: manager.unitFolder, name: DAEMON_UNIT };
  return withUnitFolderLock(place.folder, async () => {
    await control('daemon-reload');
    const before = await statusOf(place);
    if (before.loadState === 'masked')
      throw new MeshError('failed', `${place.name} is masked.`, {
        nextStep: `Run \`systemctl --user unmask ${place.name}\` first.`,
      });
    await requireSafeToStop(before);
    const exists = before.loadState !== 'not-found';
    const isForeign = (exists || (await isPresent(join(place.folder, place.name)))) && !(await isOwnUnit(place));
    const old = exists ? [await readInvocation(before, manager)] : [];
    const shell = shellInvocation(manager);
    // Someone else's unit is kept as it was meant; one from an earlier install follows the shell.
    const unit = await planDaemonUnit(place, manager, [
      { flags: options, env: {} },
      ...(isForeign ? [...old, shell] : [shell, ...old]),
    ]);

    const copy = isForeign ? backupFolder(place) : join(place.folder, `${place.name}.previous`);
    await saveUnit(place, copy, isUp(before));
    const proof = await interruptibly(async (signal) => {
      const startedMs = Date.now();
      try {
        await putInPlace(place, unit, isForeign);
        return await awaitAnswer(place, unit.config, { mustAnswer: isForeign, timeoutMs: options.timeoutMs, signal });
      } catch (error) {
        throw await rollBack(place, copy, { error, startedMs, existed: exists, secrets: unit.config.secrets });
      }
    });
    if (!isForeign) await rm(copy, { recursive: true });
    return {
      agent: unit.config.name,
      servers: unit.config.nats.servers,
      unit: join(place.folder, place.name),
      ...proof,
      backup: (await isPresent(backupFolder(place))) ? backupFolder(place) : null,
      linger_command: existsSync(join('/var/lib/systemd/linger', userInfo().username)) ? null : lingerCommand(),
    };
  });
}

function shellInvocation(manager: Manager): Invocation {
  // When sudo kept the caller's HOME, these are the caller's too.
  return {
    flags: {},
    env: process.env.HOME === manager.env.HOME ? process.env : withoutVariables(process.env, /^XDG_/),
  };
}

async function putInPlace(place: UnitPlace, unit: DaemonUnit, isForeign: boolean): Promise<void> {
  // Stopped while its own file is still there, so that its own ExecStop and KillMode apply.
  await stopUnit(place);
  await replaceFile(join(place.folder, place.name), unit.text, 0o644);
  if (isForeign) await removeCompanions(place);
  if (unit.login === undefined) await rm(loginFile(place), { force: true });
  else await replaceFile(loginFile(place), unit.login, 0o600);
  await control('daemon-reload');
  await control('enable', place.name);
  await control('start', '--no-block', place.name);
}

async function awaitAnswer(
  place: UnitPlace,
  config: Config,
  {
    mustAnswer,
    timeoutMs = ANSWER_TIMEOUT_MS,
    signal,
  }: { mustAnswer: boolean; timeoutMs?: number; signal: AbortSignal },
): Promise<Proof> {
  let problem = new MeshError('failed', 'It did not become ready.');
  const ask = async (): Promise<Proof | undefined> => {
    if (signal.aborted) throw new MeshError('failed', 'The install was interrupted.');
    const { activeState, subState, mainPid: pid } = await statusOf(place);
    if (activeState === 'failed' || subState.includes('auto-restart'))
      throw new MeshError('failed', 'It ended at its start.');
    if (activeState !== 'active') return undefined;
    const found = await pingProblem(config, pid);
    if (!found) return { pid, verified: 'ping' };
    if (found.code === 'no_server' && !mustAnswer) return { pid, verified: 'ready' };
    if (found.code === 'forbidden' || found.code === 'config') throw found;
    problem = found;
    return undefined;
  };
  const proof = await pollUntil(ask, timeoutMs, 100);
  if (!proof) throw problem;
  return proof;
}

async function rollBack(
  place: UnitPlace,
  copy: string,
  { error, startedMs, existed, secrets }: { error: unknown; startedMs: number; existed: boolean; secrets: string[] },
): Promise<MeshError> {
  const journal = await journalOf({ name: place.name, scope: 'user' }, LOG_LINES, startedMs);
  const outcome = await restoreUnit(place, copy).then(
    (isRunning) =>
      existed ? `The unit from before is back${isRunning ? ' and was started' : ''}.` : 'Nothing was installed.',
    (second: unknown) =>
      `Undoing the install failed too: ${messageOf(second)}${existsSync(copy) ? ` The unit from before is in ${copy}.` : ''}`,
  );
  return new MeshError('failed', `The new daemon did not answer. ${messageOf(error)} ${outcome}`, {
    // Its first lines may be the older daemon's, which nothing has redacted.
    log: createRedactor(secrets).lines(journal.map(readableLogLine)),
    nextStep:
      (error instanceof MeshError ? error.nextStep : undefined) ?? 'Mend the cause, and run `cpr install` again.',
  });
}
