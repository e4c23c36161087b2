import { dirname, join } from 'node:path';
import { askShell, cannot, readAsUser } from './as-user.ts';
import type { PromptRequest } from './types.ts';

const FOLDER_DEPTH_MAX = 4;
const LIST_SKILLS = `command -p find -L "$@" -maxdepth ${FOLDER_DEPTH_MAX} -name '.?*' -prune -o -type f -iname SKILL.md -print`;

/** The SKILL.md of each skill, from the first folder that has it. Throws when one is missing. */
export async function findSkills(request: PromptRequest, folders: readonly string[]): Promise<string[]> {
  const { skills = [] } = request;
  if (skills.length === 0) return [];
  const files = (await askShell(request, LIST_SKILLS, folders)).stdout.split('\n').filter(Boolean);
  const found: string[] = [];
  for (const skill of skills) {
    const file =
      files.find((path) => dirname(path).toLowerCase().endsWith(`/${skill.toLowerCase()}`)) ??
      (await findByStatedName(request, skill, files));
    if (!file)
      throw cannot(
        `There is no skill "${skill}" in ${folders.join(', ')}.`,
        `Put its SKILL.md in a folder of that name there, or take it out of the job's skills.`,
      );
    found.push(file);
  }
  return found;
}

/** A skill's front matter may give it another name than its folder has. */
async function findByStatedName(request: PromptRequest, skill: string, files: string[]): Promise<string | undefined> {
  if (files.length === 0 || !/^[\w -]+$/.test(skill)) return undefined;
  const line = `^name: *["']?${skill}["']?[[:space:]]*$`;
  const { stdout } = await askShell(request, 'command -p grep -lsiE -e "$@"', [line, ...files]);
  return stdout.split('\n')[0] || undefined;
}

/** The prompt with the job's skills before it, in their order. */
export async function promptWithSkills(request: PromptRequest, ownFolders: readonly string[]): Promise<string> {
  const { cwd, env, hermes } = request;
  const shared = [cwd, env.HOME ?? cwd].map((base) => join(base, '.agents/skills'));
  const files = await findSkills(request, [...new Set([...ownFolders, ...shared, join(hermes.home, 'skills')])]);
  const parts: string[] = [];
  for (const [index, file] of files.entries()) {
    const heading = `Follow the skill "${request.skills?.[index] ?? ''}". Its files are in ${dirname(file)}.`;
    parts.push(`${heading}\n\n${(await readAsUser(request, file)).trim()}`);
  }
  return [...parts, request.prompt].join('\n\n---\n\n');
}
