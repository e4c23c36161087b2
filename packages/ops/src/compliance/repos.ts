import type { Repo } from '@agent-cpr/forge';
import { messageOf } from '@agent-cpr/protocol';
import type { Collected, OpsContext } from '../core/types.ts';
import { readInventory, type Inventory } from './inventory.ts';
import type { Breach } from './topic.ts';

export async function checkRepos(context: OpsContext): Promise<Collected> {
  const inventory = await context.once(readInventory);
  const result: Required<Omit<Collected, 'fixed'>> = { found: [], failures: [], done: [] };
  // What a mirror or a fork holds is someone else's choice.
  for (const repo of inventory.repos.filter(({ isMirror, parent }) => !isMirror && parent === undefined)) {
    const scope = repo.fullName;
    try {
      const breaches = await checkRepo(context, inventory, repo, result.done);
      result.found.push(...breaches.map((breach) => ({ ...breach, subject: scope, scope })));
    } catch (error) {
      result.failures.push({ scope, message: messageOf(error) });
    }
  }
  return result;
}

async function checkRepo(context: OpsContext, inventory: Inventory, repo: Repo, done: string[]): Promise<Breach[]> {
  if (repo.isEmpty) return [{ rule: 'repo-empty', severity: 'info', message: 'It has no commit.' }];
  const { required_branches, required_files } = context.settings.compliance;
  const breaches: Breach[] = [];
  const paths = required_files.length > 0 ? (await inventory.filesOf(repo)).map(({ path }) => path.toLowerCase()) : [];
  for (const key of required_files.filter((file) => !paths.includes(file.toLowerCase())))
    breaches.push({ rule: 'file-missing', key, severity: 'warning', message: `It has no ${key}.` });

  const branches = (): Promise<string[]> => inventory.forge.branches(repo.fullName);
  const present = required_branches.length > 0 ? await branches() : [];
  for (const key of required_branches.filter((branch) => !present.includes(branch))) {
    const remark = await askForBranch(context, repo.fullName, key, done);
    // The gate's word is not enough: the finding goes once the branch is seen.
    if (remark === undefined && (await branches()).includes(key))
      done.push(`Added the branch ${key} to ${repo.fullName}.`);
    else
      breaches.push({
        rule: 'branch-missing',
        key,
        severity: 'warning',
        message: `It has no branch ${key}.${remark ?? ''}`,
      });
  }
  return breaches;
}

/** Undefined when the gate took the request. Otherwise what to add to the finding. */
async function askForBranch(
  context: OpsContext,
  repo: string,
  branch: string,
  done: string[],
): Promise<string | undefined> {
  const gate = context.settings.gates.branches;
  if (gate === undefined) return '';
  if (context.isDryRun) {
    done.push(`Would ask the gate ${gate} to add the branch ${branch} to ${repo}.`);
    return '';
  }
  return context.askGate(gate, { op: 'branch', repo, branch }).then(
    () => undefined,
    (error: unknown) => ` The gate ${gate} did not add it: ${messageOf(error)}`,
  );
}
