import type { OpsFinding } from '@agent-cpr/calls';
import { exactText, giteaForge, type Forge, type Proposal } from '@agent-cpr/forge';
import { MeshError } from '@agent-cpr/protocol';
import { forgeSettings } from '../../core/forge.ts';
import { readToken, type OpsSettings } from '../../core/settings.ts';
import type { OpsContext } from '../../core/types.ts';
import { planFix, SOURCES_WITH_FIXES, type Plan } from './plan.ts';
import { applyRemedy } from './remedies.ts';

export interface FixResult extends Pick<Plan, 'repo' | 'path' | 'title'>, Pick<Proposal, 'pull'> {
  /** `in_repo`: the default branch has the change already, and what runs does not. */
  outcome: Proposal['outcome'] | 'planned' | 'in_repo';
  /** The lines that go, after -, and those that come, after +. */
  diff: string[];
}

export async function fixFinding(context: OpsContext, id: string, tokenFile?: string): Promise<FixResult> {
  const forge = await ownForge(context.settings, tokenFile);
  const plan = planFix(await findingWith(context, id), context.settings);
  const { repo, path, title } = plan;
  const { defaultBranch, canPush } = await forge.repo(repo);
  const bytes = await forge.readFile(repo, defaultBranch, path);
  const before = (bytes && exactText(bytes)) ?? missing(plan);
  const diff = changedLines(before, mend(plan, before));
  const result = { repo, path, title, diff };
  if (diff.length === 0) return { ...result, outcome: 'in_repo' };
  if (context.isDryRun) return { ...result, outcome: 'planned' };
  const proposal = await forge.proposeChange({
    repo,
    title,
    branch: `ops-fix/${id}`,
    skipsFork: canPush,
    body: `For the finding \`${id}\`. It goes from its report once this is merged and deployed.`,
    files: [{ path, content: (current) => mend(plan, current ?? missing(plan)) }],
  });
  return { ...result, ...proposal };
}

/** Never with forge.token_file, which is the agents'. */
async function ownForge(settings: OpsSettings, tokenFile = settings.fix.token_file): Promise<Forge> {
  const { url } = forgeSettings(settings);
  if (tokenFile === undefined)
    throw new MeshError('config', 'A fix needs a token of your own, with write:repository and read:user.', {
      nextStep: `Name its file with --token-file, or as fix.token_file in ${settings.file}.`,
    });
  return giteaForge({ url, token: await readToken(settings, tokenFile) });
}

async function findingWith(context: OpsContext, id: string): Promise<OpsFinding> {
  for (const source of SOURCES_WITH_FIXES) {
    const finding = (await context.latest(source))?.findings.find((one) => one.id === id);
    if (finding) return finding;
  }
  throw new MeshError('not_found', `No time zone or logging finding is known by the id ${id}.`, {
    nextStep: 'cpr ops findings',
  });
}

function missing({ repo, path }: Plan): never {
  throw new MeshError('not_found', `${repo} has no UTF-8 file ${path}.`, { nextStep: 'Run compliance again.' });
}

function mend({ repo, path, remedy }: Plan, source: string): string {
  try {
    return applyRemedy(source, remedy);
  } catch (error) {
    if (!(error instanceof MeshError)) throw error;
    throw new MeshError(error.code, `Did not change ${path} in ${repo}. ${error.message}`, {
      nextStep: error.nextStep,
    });
  }
}

function changedLines(before: string, after: string): string[] {
  const [old, fresh] = [before.split(/\r?\n/), after.split(/\r?\n/)];
  const shorter = Math.min(old.length, fresh.length);
  let [head, tail] = [0, 0];
  while (head < shorter && old[head] === fresh[head]) head++;
  while (head + tail < shorter && old.at(-1 - tail) === fresh.at(-1 - tail)) tail++;
  const marked = (lines: string[], mark: string): string[] =>
    lines.slice(head, lines.length - tail).map((line) => mark + line);
  return [...marked(old, '-'), ...marked(fresh, '+')];
}
