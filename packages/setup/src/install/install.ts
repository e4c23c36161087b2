import { join } from 'node:path';
import type { Config, ConfigFlags } from '@agent-cpr/config';
import { writeAtomically } from '@agent-cpr/files';
import { packageRoot, withoutVariables } from '@agent-cpr/proc';
import { MeshError, VERSION } from '@agent-cpr/protocol';
import { nameOnNewServer } from '../adopt/new-server.ts';
import { interruptibly } from '../interruption.ts';
import { ownServerConfig, refreshPermissions } from '../mesh/permissions.ts';
import { reloadServer } from '../mesh/reload.ts';
import { withCurrentPermissions } from '../mesh/server-config.ts';
import { applyOrUndo } from './apply.ts';
import { planDaemonUnit, type DaemonUnit } from './daemon-unit.ts';
import {
  control,
  DAEMON_UNIT,
  isLingering,
  isOwnUnit,
  lingerCommand,
  reachManager,
  statusOf,
  type Manager,
  type UnitPlace,
} from './manager.ts';
import { readInvocation, type Invocation } from './old-unit.ts';
import { findPointers, renewPointers } from './pointers.ts';
import type { Proof } from './proof.ts';
import { runsServer } from './server-unit.ts';
import { isForeignUnit, planSteps, requireUnmasked, type Step } from './steps.ts';
import { backupFolder, isPresent, withUnitFolderLock } from './unit-files.ts';
import { replacedRelease, stragglers, withWayBack, type Release } from './upgrade.ts';

export interface InstallOptions extends ConfigFlags {
  /** How long each service has to start and answer. */
  timeoutMs?: number;
  /** How long the worker's runs, and then the bridge's turn, may go on before they are ended. */
  waitMs?: number;
  /** Use the config's server and login, and not those of an older daemon's unit. */
  leavesOldServer?: boolean;
  /** Refuse where no earlier install has written the units. */
  isUpgrade?: boolean;
  say?: (line: string) => void;
}

export interface Installed extends Proof {
  agent: string;
  servers: string[];
  /** The daemon's unit file. */
  unit: string;
  units: { name: string; action: Step['action'] }[];
  version: string;
  /** What the services ran before. Null at a first install, and when that was this very code. */
  previous: Release | null;
  /** The links and the Hermes plugin that were brought up to date. */
  renewed: string[];
  warnings: string[];
  /** Where the unit that this one replaced is kept. */
  backup: string | null;
  /** Null when lingering is on. */
  linger_command: string | null;
}

/** Writes, enables and starts the units that the config needs. When one does not answer, all is put back as it was. */
export async function install(options: InstallOptions): Promise<Installed> {
  const manager = await reachManager();
  const place = { folder: manager.unitFolder, name: DAEMON_UNIT };
  if (options.isUpgrade && !(await isOwnUnit(place)))
    throw new MeshError('not_found', 'No service is installed for this user, so there is none to upgrade.', {
      nextStep: '`cpr install` installs them. What you started yourself, such as `cpr up`, only needs a restart.',
    });
  return withUnitFolderLock(place.folder, async () => {
    await control('daemon-reload');
    const previous = await replacedRelease(place);
    return replace(previous, place, manager, options).catch((error: unknown) => {
      throw withWayBack(error, previous);
    });
  });
}

async function replace(
  previous: Release | undefined,
  place: UnitPlace,
  manager: Manager,
  options: InstallOptions,
): Promise<Installed> {
  const { timeoutMs, waitMs, say = () => undefined } = options;
  const daemon = await planDaemon(place, manager, options);
  const { config } = daemon;
  const steps = await planSteps(place.folder, daemon, say);
  // Before the services start, since a subscription that was refused is not tried again.
  const restorePermissions = await grantPermissions(config);
  // Where the files were replaced in place, even the units from before run this version, and need its permissions.
  const undoEarlier = previous && previous.folder !== packageRoot() ? restorePermissions : undefined;
  const { proof, warnings } = await interruptibly((signal) =>
    applyOrUndo(steps, config, { timeoutMs, waitMs, say, signal, undoEarlier }),
  );
  const pointers = await renewPointers(
    await findPointers(config.gateway, daemon.variables.PATH ?? '', previous?.folder),
  );
  return {
    agent: config.name,
    servers: config.nats.servers,
    unit: join(place.folder, place.name),
    units: steps.map((step) => ({ name: step.place.name, action: step.action })),
    ...proof,
    version: VERSION,
    previous: previous ?? null,
    renewed: pointers.renewed,
    warnings: [...warnings, ...pointers.warnings, ...(await stragglers(place.folder, previous))],
    backup: (await isPresent(backupFolder(place))) ? backupFolder(place) : null,
    linger_command: isLingering() ? null : lingerCommand(),
  };
}

async function planDaemon(place: UnitPlace, manager: Manager, flags: InstallOptions): Promise<DaemonUnit> {
  const before = await statusOf(place);
  requireUnmasked(before);
  const isForeign = await isForeignUnit(place, before);
  // An uninstall puts the older unit back, but what was adopted is still on the mesh that the agent moved to.
  const movedAs = isForeign ? await nameOnNewServer(flags) : undefined;
  const keep = (unit: Invocation): Invocation => (flags.leavesOldServer || movedAs ? withoutServer(unit) : unit);
  const old = before.loadState === 'not-found' ? [] : [await readInvocation(before, manager)].map(keep);
  const shell: Invocation = {
    flags: {},
    // When sudo kept the caller's HOME, these are the caller's too.
    env: process.env.HOME === manager.env.HOME ? process.env : withoutVariables(process.env, /^XDG_/),
  };
  // Someone else's unit is kept as it was meant; one from an earlier install follows the shell.
  const others = isForeign ? [...old, shell] : [shell, ...old];
  return planDaemonUnit(place, manager, [{ flags: { ...flags, name: flags.name ?? movedAs }, env: {} }, ...others]);
}

function withoutServer({ flags, env }: Invocation): Invocation {
  return { flags: { ...flags, nats: undefined }, env: withoutVariables(env, /^NATS_/) };
}

/** Gives this host's server the permissions of this version. Returns how to take that back, if there is a server. */
async function grantPermissions(config: Config): Promise<(() => Promise<void>) | undefined> {
  const before = (await runsServer(config)) ? await ownServerConfig(config) : undefined;
  if (!before) return undefined;
  await refreshPermissions(config);
  return async () => {
    // A key that was revoked meanwhile must not come back.
    if ((await ownServerConfig(config))?.text !== withCurrentPermissions(before.text)) return;
    await writeAtomically(before.file, before.text);
    await reloadServer(before.file);
  };
}
