import { isDiskFull, readText } from '@agent-cpr/files';
import { commandArguments, isExecutable, run, signalProcess, type Environment, type UnitStatus } from '@agent-cpr/proc';
import type { Gateway } from './gateway.ts';
import type { Observation } from './observer.ts';
import { blocker, type Fault } from './program.ts';
import { controlOf, sudoersLine } from './unit-control.ts';

const CHECK_TIMEOUT_MS = 30_000;

/** The environment that the next gateway process will have, as far as it can be known. */
export async function nextEnvironment({ observer }: Gateway, unit: UnitStatus | undefined): Promise<Environment> {
  const env = { ...observer.surroundings.env, ...unit?.environment };
  for (const path of unit?.environmentFiles ?? []) {
    const file = await readText(path, 1024 * 1024).catch(() => undefined);
    if (file) Object.assign(env, (await import('dotenv')).parse(file.text, { fast: true }));
  }
  return env;
}

/** What would keep a new gateway from starting or working. It only reads. */
export async function startFaults(gateway: Gateway, { unit }: Observation): Promise<Fault[]> {
  const env = await nextEnvironment(gateway, unit);
  return [
    ...(await diskFaults(gateway)),
    ...(await gateway.program.configFaults(env)),
    ...(await starterFaults(gateway, unit, env)),
  ];
}

async function diskFaults({ program: { dataFolder } }: Gateway): Promise<Fault[]> {
  if (!dataFolder || !(await isDiskFull(dataFolder))) return [];
  return [
    blocker('disk_full', `The disk that holds ${dataFolder} is full.`, 'Free some space. A restart does not help.'),
  ];
}

async function starterFaults(
  { program, settings }: Gateway,
  unit: UnitStatus | undefined,
  env: Environment,
): Promise<Fault[]> {
  if (unit) {
    const inspect = `systemctl --${unit.scope} status ${unit.name}`;
    if (unit.loadState !== 'loaded') return [blocker('unit_unusable', `${unit.name} is ${unit.loadState}.`, inspect)];
    // A system unit may run as a user who can see more than this one.
    const isGone =
      unit.program?.startsWith('/') &&
      !isExecutable(unit.program) &&
      (unit.scope === 'user' || process.getuid?.() === 0);
    return isGone
      ? [blocker('binary_missing', `${unit.name} runs ${unit.program ?? ''}, which is gone.`, inspect)]
      : [];
  }
  if (settings.unit)
    return [
      blocker(
        'unit_unusable',
        `No systemd manager that this user can reach has a unit ${settings.unit}.`,
        'Check gateway.unit in the config.',
      ),
    ];
  const launch = await program.planLaunch(env);
  return 'command' in launch ? [] : [launch];
}

/**
 * Why the gateway must not be stopped now, if there is a reason: it could not start again, or this user
 * lacks the right. With `mustStayDown`, being respawned by systemd does not do.
 */
export async function findBlocker(
  gateway: Gateway,
  seen: Observation,
  mustStayDown: boolean,
): Promise<Fault | undefined> {
  return (
    (await startFaults(gateway, seen)).find((fault) => fault.blocksStart) ??
    (await rightsFault(gateway, seen, mustStayDown)) ??
    (await checkFault(gateway, seen))
  );
}

export async function rightsFault(
  { program }: Gateway,
  { unit, live }: Observation,
  mustStayDown: boolean,
): Promise<Fault | undefined> {
  const maySignal = live !== undefined && signalProcess(live.process, 0);
  if (!unit)
    return live && !maySignal
      ? blocker('no_rights', `Process ${live.process.pid} belongs to another user.`, 'Run agent-cpr as that user.')
      : undefined;
  if (await controlOf(unit)) return undefined;
  if (!mustStayDown && maySignal && unit.activeState === 'active' && program.respawnPolicies.includes(unit.restart))
    return undefined;
  return blocker(
    'no_rights',
    `This user may not stop and start the system unit ${unit.name}.`,
    `Add this line with visudo: ${sudoersLine(unit)}`,
  );
}

async function checkFault(gateway: Gateway, { unit }: Observation): Promise<Fault | undefined> {
  if (!gateway.settings.check) return undefined;
  const [program, ...args] = commandArguments(gateway.settings.check);
  const result = await run(program, args, {
    env: await nextEnvironment(gateway, unit),
    cwd: gateway.folder,
    timeoutMs: CHECK_TIMEOUT_MS,
  });
  if (result.ok) return undefined;
  const said = result.timedOut
    ? 'it did not end in time'
    : (result.stderr || result.stdout).split('\n').slice(-3).join(' ');
  return blocker('config_invalid', `gateway.check failed${said ? `: ${said}` : '.'}`, 'Correct what it reports.');
}
