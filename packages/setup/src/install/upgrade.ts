import { ownProgram, packageRoot } from '@agent-cpr/proc';
import { MeshError, VERSION } from '@agent-cpr/protocol';
import { isOlder } from '../versions.ts';
import { isOwnUnit, ownUnitsIn, readUnit, statusOf, type UnitPlace } from './manager.ts';
import { ownProcesses, parseOwnCommand, runsOtherCode, unitRunsOtherCode } from './own-processes.ts';
import { versionIn } from './template.ts';
import { expandCommand, lastSetting } from './unit-syntax.ts';

/** What runs for good without a unit of ours, and so keeps its code until someone restarts it. */
const LASTING_PROGRAMS = ['agent-cpr', 'orchestrator', 'worker', 'bridge', 'gate', 'web', 'cpr up', 'cpr mcp'];

/** One copy of the package. */
export interface Release {
  version: string;
  folder: string;
}

/** The copy that the units were installed from. Undefined when there are none, or when it is this very one. */
export async function replacedRelease(daemon: UnitPlace): Promise<Release | undefined> {
  if (!(await isOwnUnit(daemon))) return undefined;
  const text = (await readUnit(daemon)) ?? '';
  const [node, ...command] = expandCommand(lastSetting(text, 'ExecStart') ?? '', {}, {});
  const release = { version: versionIn(text), folder: parseOwnCommand(command)?.root ?? packageRoot() };
  if (release.version !== VERSION || release.folder !== packageRoot() || node !== ownProgram('cpr')[0]) return release;
  for (const place of await ownUnitsIn(daemon.folder))
    if (await unitRunsOtherCode(await statusOf(place))) return release;
  return undefined;
}

export function isNewerThanThis({ version }: Release): boolean {
  return isOlder(VERSION, version);
}

/** Adds to a failed install's next step how to return to what worked. */
export function withWayBack(error: unknown, replaced: Release | undefined): unknown {
  if (!replaced || !(error instanceof MeshError)) return error;
  const { version, folder } = replaced;
  const isGoingBack = error.code === 'config' && isNewerThanThis(replaced);
  const sentences = [
    error.nextStep,
    isGoingBack && `This is ${VERSION}, which may not know all that ${version} takes or has written.`,
    folder === packageRoot() &&
      `The files of ${version} are replaced already, so a service that starts from now on runs the new ones. ` +
        `To return to ${version}, install that package again and run \`cpr install\`.`,
  ];
  const nextStep = sentences.filter(Boolean).join(' ');
  return new MeshError(error.code, error.message, { nextStep, log: error.log, cause: error });
}

/** A warning for each service that still runs other code than this. */
export async function stragglers(folder: string, replaced: Release | undefined): Promise<string[]> {
  const units = await Promise.all((await ownUnitsIn(folder)).map(statusOf));
  const warnings: string[] = [];
  for (const own of await ownProcesses()) {
    if (!(await runsOtherCode(own))) continue;
    const unit = units.find(({ mainPid }) => mainPid === own.pid);
    if (unit)
      warnings.push(
        `${unit.name} still runs other code, from ${own.root}. If a drop-in sets its ExecStart, change that with \`systemctl --user edit ${unit.name}\`.`,
      );
    else if (own.root === replaced?.folder && LASTING_PROGRAMS.includes(own.program))
      warnings.push(`${own.program} (pid ${own.pid}) has no unit here, and runs the code from before. Restart it.`);
  }
  return warnings;
}
