import type { Forge, Repo, TreeFile } from '@agent-cpr/forge';
import { withDeadline } from '@agent-cpr/proc';
import { MeshError, messageOf } from '@agent-cpr/protocol';
import { openForge, ownersRepos } from '../core/forge.ts';
import { ignoreTest } from '../core/ignore.ts';
import type { OpsContext } from '../core/types.ts';
import { Definitions, definitionsIn, type Definition } from './definitions.ts';
import { YAML_BYTES_MAX } from './documents.ts';

export const INVENTORY_TIMEOUT_MS = 8 * 60_000;
const YAML_FILES_MAX = 5000;
const READS_AT_ONCE = 4;
const NOT_DEFINITIONS = /(^|\/)(\.git(hub|ea)|\.forgejo|node_modules)\//;

export interface Inventory {
  forge: Forge;
  /** Without those that are archived, ignored, or a fork of another here. */
  repos: Repo[];
  /** Read once for the run. */
  filesOf: (repo: Repo) => Promise<TreeFile[]>;
}

export const hasRepos = ({ settings }: OpsContext): boolean => (settings.forge?.owners.length ?? 0) > 0;

export async function readInventory({ settings, signal }: OpsContext): Promise<Inventory> {
  const forge = await openForge(settings, withDeadline(signal, INVENTORY_TIMEOUT_MS));
  const repos = await ownersRepos(forge, settings);
  const names = new Set(repos.map(({ fullName }) => fullName));
  const isIgnored = ignoreTest(settings.compliance.ignore);
  const trees = new Map<Repo, Promise<TreeFile[]>>();
  return {
    forge,
    repos: repos.filter((repo) => !repo.isArchived && !isIgnored(repo.fullName) && !names.has(repo.parent ?? '')),
    filesOf(repo) {
      const tree =
        trees.get(repo) ?? (repo.isEmpty ? Promise.resolve([]) : forge.tree(repo.fullName, repo.defaultBranch));
      trees.set(repo, tree);
      return tree;
    },
  };
}

/** All or nothing: with one repo unread, nothing can be said to be in none. */
export async function readDefinitions(context: OpsContext): Promise<Definitions> {
  const inventory = await context.once(readInventory);
  const all: Definition[][] = [];
  for (const repo of inventory.repos)
    try {
      all.push(await definitionsOf(inventory, repo));
    } catch (error) {
      throw new MeshError('failed', `Cannot read ${repo.fullName}. ${messageOf(error)}`, {
        nextStep: 'If it defines nothing that runs, add it to compliance.ignore.',
      });
    }
  return new Definitions(all.flat());
}

async function definitionsOf({ forge, filesOf }: Inventory, repo: Repo): Promise<Definition[]> {
  const files = (await filesOf(repo)).filter(
    ({ path, bytes }) => /\.ya?ml$/i.test(path) && bytes <= YAML_BYTES_MAX && !NOT_DEFINITIONS.test(path),
  );
  if (files.length > YAML_FILES_MAX) throw new Error(`It has more than ${YAML_FILES_MAX} YAML files.`);
  const read = async ({ path }: TreeFile): Promise<Definition[]> => {
    const bytes = await forge.readFile(repo.fullName, repo.defaultBranch, path);
    return definitionsIn(repo.fullName, path, new TextDecoder().decode(bytes));
  };
  const found: Definition[][] = [];
  for (let at = 0; at < files.length; at += READS_AT_ONCE)
    found.push(...(await Promise.all(files.slice(at, at + READS_AT_ONCE).map(read))));
  return found.flat();
}
