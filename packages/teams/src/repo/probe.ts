import { randomUUID } from 'node:crypto';
import { TEAM_DEFAULTS, TEAM_LIMITS, type Team, type TeamProbeReply } from '@agent-cpr/calls';
import { explain, MeshError } from '@agent-cpr/protocol';
import { initClone, removeClone } from './clone.ts';
import { asOwner, clonePath, inClone, ownerOf } from './places.ts';
import { refuseMainBranch, remoteOf } from './remote.ts';
import { sh } from './shell.ts';
import type { Project, RepoContext } from './types.ts';
import { presentable, userWords } from './wording.ts';

type Check = TeamProbeReply['checks'][number];
type Branches = Pick<Team, 'branch' | 'overrides'>;

const REMOTE_TIMEOUT_MS = 15_000;
const ALL_REMOTES_MS = 10_000;
const REMOTES_AT_ONCE = 6;

async function tryClone(context: RepoContext): Promise<string> {
  const clone = inClone(context, await clonePath(context, `probe-${randomUUID().slice(0, 8)}`));
  try {
    await initClone(clone, 'probe');
    await sh(clone, 'echo probe >probe; git add --force probe; git commit --quiet -m Probe');
  } finally {
    await removeClone(clone).catch(() => undefined);
  }
  return `${context.runAs ?? "The worker's user"} can make a clone and commit in it.`;
}

/** Whether the project has a remote. Throws when a session could not start from it. */
async function tryRemote(context: RepoContext, project: Project, branch: string): Promise<boolean> {
  const ownership = await ownerOf(context, project);
  const remote = await remoteOf(context, { checkout: project.path, ...ownership });
  if (!remote) return false;
  const owner = await asOwner(context, ownership.owner, remote.settings);
  const head = await sh(owner, 'git ls-remote --symref origin HEAD', [], { timeoutMs: REMOTE_TIMEOUT_MS });
  refuseMainBranch(branch, /^ref: refs\/heads\/(\S+)/.exec(head)?.[1]);
  return true;
}

/** Any one project that cannot start holds up the rotation, so all are tried, as far as the time goes. */
async function tryRemotes(context: RepoContext, projects: readonly Project[], team: Branches): Promise<Check[]> {
  const deadlineMs = performance.now() + ALL_REMOTES_MS;
  const waiting = [...projects];
  const faults: Check[] = [];
  const counts = { answering: 0, absent: 0 };
  const lane = async (): Promise<void> => {
    const project = performance.now() < deadlineMs ? waiting.shift() : undefined;
    if (!project) return;
    try {
      const branch = team.overrides?.[project.name]?.branch ?? team.branch ?? TEAM_DEFAULTS.branch;
      counts[(await tryRemote(context, project, branch)) ? 'answering' : 'absent'] += 1;
    } catch (error) {
      const fix =
        (error instanceof MeshError && error.code === 'config' && error.nextStep) ||
        `Make \`git fetch\` work with no prompt for the owner of ${project.path}, or exclude the project.`;
      faults.push({ name: `remote ${project.name}`, ok: false, detail: presentable(context, explain(error)), fix });
    }
    return lane();
  };
  await Promise.all(Array.from({ length: REMOTES_AT_ONCE }, lane));
  const tally = Object.entries({
    answer: counts.answering,
    'have none, so their work is kept on this host': counts.absent,
    'were not tried, for want of time': waiting.length,
  })
    .flatMap(([what, count]) => (count > 0 ? `${count} of ${projects.length} ${what}.` : []))
    .join(' ');
  return [...faults.slice(0, TEAM_LIMITS.listed), ...(tally ? [{ name: 'remotes', ok: true, detail: tally }] : [])];
}

/** For doctor: can that user make a clone and commit in it, and do the projects' remotes answer? Does not throw. */
export async function probeClone(
  context: RepoContext,
  projects: readonly Project[],
  team: Branches = {},
): Promise<Check[]> {
  const fix = `Give ${userWords(context.runAs)} a home that it can write to, and git on its PATH.`;
  const clone = await tryClone(context).then(
    (detail): Check => ({ name: 'clone', ok: true, detail }),
    (error: unknown) => ({ name: 'clone', ok: false, detail: presentable(context, explain(error)), fix }),
  );
  return [clone, ...(await tryRemotes(context, projects, team))];
}
