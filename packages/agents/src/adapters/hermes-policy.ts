import { chmod, mkdtemp, rm, symlink, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { parseHermesYaml } from '@agent-cpr/hermes';
import { stringify } from 'yaml';
import { askShell, cannot, readAsUser } from '../as-user.ts';
import { at, listAt } from '../events.ts';
import type { PromptRequest } from '../types.ts';

/** The same three that Hermes' own scheduler withholds. */
export const WITHHELD_TOOLSETS = ['cronjob', 'messaging', 'clarify'];

const PREDATES_POLICY = `
import importlib.util, os
folder = importlib.util.find_spec("hermes_cli").submodule_search_locations[0]
print(not os.path.exists(os.path.join(folder, "managed_scope.py")))`;

export async function readYamlAsUser(request: PromptRequest, path: string): Promise<unknown> {
  const { value, fault } = parseHermesYaml(await readAsUser(request, path));
  if (fault) throw cannot(`${path} is not valid YAML.`, `Correct line ${fault.line}.`);
  return value;
}

/** Refuses a Hermes that would ignore the policy. Its Python is asked, which is far quicker than starting Hermes. */
export async function checkPolicySupport(request: PromptRequest, program: string): Promise<void> {
  const script = 'read -r line < "$1"; case $line in "#!"*python*) cd / && ${line#??} -c "$2";; esac';
  if ((await askShell(request, script, [program, PREDATES_POLICY])).stdout.trim() === 'True')
    throw cannot(`${program} is too old to run a job with its cronjob tool off.`, 'Update Hermes to 0.17 or later.');
}

/**
 * `hermes chat` has no flag that turns a tool off, but settings in the folder that HERMES_MANAGED_DIR names win over
 * the home's. They replace lists whole and hide an administrator's folder, so both are carried over.
 */
export async function writePolicy(request: PromptRequest): Promise<{ folder: string; remove: () => Promise<void> }> {
  const adminFolder = resolve(request.cwd, request.env.HERMES_MANAGED_DIR || '/etc/hermes');
  const admin = await readYamlAsUser(request, join(adminFolder, 'config.yaml'));
  const own = await readYamlAsUser(request, join(request.hermes.home, 'config.yaml'));
  const disabled = [admin, own].flatMap((config) => listAt(config, 'agent.disabled_toolsets'));
  const over = (base: unknown, settings: object): object => ({ ...(typeof base === 'object' && base), ...settings });
  const policy = over(admin, {
    agent: over(at(admin, 'agent'), {
      disabled_toolsets: [...new Set([...WITHHELD_TOOLSETS, ...disabled])],
      // Hermes would wait up to two minutes before each further try, and print nothing.
      api_max_retries: 1,
    }),
    // Nobody is there to approve a command, so do not wait a minute to deny it.
    approvals: over(at(admin, 'approvals'), { timeout: 1 }),
  });
  // Another user must be able to read it, so it hides behind a name that only the run is told.
  const outer = await mkdtemp(join(tmpdir(), 'cpr-hermes-'));
  const folder = await mkdtemp(join(outer, 'policy-'));
  const file = join(folder, 'config.yaml');
  const remove = (): Promise<void> => rm(outer, { recursive: true, force: true }).catch(() => undefined);
  try {
    await writeFile(file, stringify(policy, { version: '1.1' }));
    await symlink(join(adminFolder, '.env'), join(folder, '.env'));
    await Promise.all([chmod(outer, 0o711), chmod(folder, 0o711), chmod(file, 0o644)]);
    // Hermes passes over a policy that it cannot read.
    if (request.runAs !== undefined && !(await readAsUser(request, file)))
      throw cannot(`${request.runAs} cannot read ${file}.`, 'Give the worker a TMPDIR that this user may enter.');
    return { folder, remove };
  } catch (error) {
    await remove();
    throw error;
  }
}
