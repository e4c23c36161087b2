import { readdir } from 'node:fs/promises';
import { homedir } from 'node:os';
import { basename, join, relative, resolve } from 'node:path';
import type { Job } from '@agent-cpr/calls';
import { statIfPresent } from '@agent-cpr/files';
import { profileArguments, readHermesConfig } from '@agent-cpr/hermes';
import { isRecord } from '@agent-cpr/protocol';
import { zoneNamed } from '../schedule/zone.ts';
import { textOf, textsOf } from './records.ts';

const SKILL_DEPTH_MAX = 4;
const SKILL_FOLDERS_MAX = 10_000;

/** What the jobs of a Hermes home depend on. */
export interface Home {
  path: string;
  timezone: string;
  skills: Set<string>;
  secrets: readonly string[];
  pauseCommand(id: string): string;
  warnings: string[];
}

const expanded = (path: string): string => path.replace(/^~(?=\/|$)/, () => homedir());
const quoted = (word: string): string => (/^[\w./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

export async function readHome(typed: string): Promise<Home> {
  const path = resolve(expanded(typed));
  const { tree, dotenv, problem, secrets } = await readHermesConfig(path);
  const warnings = problem ? [`${problem.message} Its time zone and skill folders are not known.`] : [];
  const stated = textOf(dotenv.HERMES_TIMEZONE) ?? textOf(tree.timezone);
  const known = stated && knownZone(stated);
  const timezone = known ?? knownZone(new Intl.DateTimeFormat().resolvedOptions().timeZone) ?? 'UTC';
  if (!known)
    warnings.push(
      `${path} sets no ${stated ? 'valid ' : ''}time zone, so Hermes uses its machine's. The jobs get this machine's, ${timezone}.`,
    );
  const external = textsOf(isRecord(tree.skills) ? tree.skills.external_dirs : undefined);
  const skills = await skillsIn(['skills', ...external].map((folder) => resolve(path, expanded(folder))));
  const isUsual = path.replace(/\/profiles\/[^/]+$/, '') === join(homedir(), '.hermes');
  const hermes = `${isUsual ? '' : `HERMES_HOME=${quoted(path)} `}hermes ${profileArguments(path).map(quoted).join(' ')}`;
  return { path, timezone, skills, secrets, warnings, pauseCommand: (id) => `${hermes} cron pause ${quoted(id)}` };
}

function knownZone(name: string): string | undefined {
  try {
    return zoneNamed(name).name;
  } catch {
    return undefined;
  }
}

/** Each skill by its folder's name, and by its path with its category. */
async function skillsIn(roots: string[]): Promise<Set<string>> {
  const skills = new Set<string>();
  const folders = roots.map((root) => ({ root, path: root, depth: 0 }));
  for (const { root, path, depth } of folders) {
    const entries = await readdir(path, { withFileTypes: true }).catch(() => []);
    if (entries.some(({ name }) => name === 'SKILL.md')) skills.add(basename(path)).add(relative(root, path));
    for (const entry of depth < SKILL_DEPTH_MAX ? entries : [])
      if (!entry.isFile() && !entry.name.startsWith('.') && folders.length < SKILL_FOLDERS_MAX)
        folders.push({ root, path: join(path, entry.name), depth: depth + 1 });
  }
  return skills;
}

/** A sentence for each script or skill that a run of this job would not find. */
export async function missingParts({ script, skills = [] }: Job, home: Home): Promise<string[]> {
  const missing = skills
    .filter((skill) => !home.skills.has(skill))
    .map((skill) => `its skill ${skill} is not in ${join(home.path, 'skills')}. Its runs fail until you install it.`);
  if (script === undefined) return missing;
  const folder = join(home.path, 'scripts');
  const path = resolve(folder, expanded(script));
  if (!path.startsWith(`${folder}/`)) return [`its script ${script} is outside ${folder}. Move it there.`, ...missing];
  const isThere = (await statIfPresent(path))?.isFile();
  return isThere ? missing : [`its script ${path} is missing. Put it there before the job is due.`, ...missing];
}
