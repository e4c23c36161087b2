import { chmod, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Team } from '@agent-cpr/calls';
import { readText } from '@agent-cpr/files';
import { MeshError } from '@agent-cpr/protocol';
import { DEFAULT_KIT, KIT_BYTES_MAX, parseTemplate, renderKit, roleOf, taskOf } from '@agent-cpr/teams';
import type { Stage } from './crew.ts';
import { pathOnWorker } from './projects.ts';

/** Each member's template, by its id. Throws when one cannot be used. */
export async function templatesOf(team: Team): Promise<Map<string, string>> {
  const templates = new Map<string, string>();
  for (const [id, member] of Object.entries(team.members)) {
    // For a member with no task it throws, before anything is cloned.
    taskOf(id, member);
    const named = member.kit ?? team.kit;
    templates.set(id, named === undefined ? DEFAULT_KIT : await readTemplate(pathOnWorker(named)));
  }
  return templates;
}

async function readTemplate(path: string): Promise<string> {
  const file = await readText(path, KIT_BYTES_MAX);
  if (file) return parseTemplate(file.text, path);
  throw new MeshError('config', `There is no kit ${path}.`, { nextStep: "Write it, or correct the job's kit." });
}

/** One copy stays in the session's folder. The other is where the member's user can read it. */
export async function writeKit(
  stage: Stage,
  id: string,
  role: string,
  task: string,
): Promise<{ text: string; path: string }> {
  const { session, workspace, tools } = stage;
  const peers = Object.entries(session.team.members).filter(([other]) => other !== id);
  const text = renderKit(stage.templates.get(id) ?? '', {
    id,
    role,
    task,
    project: workspace.project,
    path: workspace.path,
    branch: workspace.branch,
    peers: peers.map(([other, member]) => `- ${other}: ${roleOf(other, member)}`).join('\n'),
    test: workspace.commands.test ?? 'none was found',
    baseline: stage.baseline,
    target: String(stage.limits.target),
    bus: stage.bus.name,
    a2a: tools.A2A_BIN,
  });
  const path = join(tools.pathEntry, `${id}.kit.md`);
  await writeFile(join(session.folder, `${id}.kit.md`), text, { mode: 0o600 });
  await writeFile(path, text);
  await chmod(path, 0o644);
  return { text, path };
}
