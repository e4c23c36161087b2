import { TEAM_DEFAULTS, type Team } from '@agent-cpr/calls';
import { expandPath, type Config } from '@agent-cpr/config';
import { readText } from '@agent-cpr/files';
import { MeshError, parseDuration } from '@agent-cpr/protocol';
import { createRedactor, type Redactor } from '@agent-cpr/redact';
import { DEFAULT_KIT, KIT_BYTES_MAX, parseTemplate, taskOf, type RepoContext } from '@agent-cpr/teams';
import type { Variables } from '../run/environment.ts';
import { ownUser, type Place } from '../run/place.ts';
import { teamsFolder } from './folder.ts';

/** The worker reads the projects and the kits, so `~` is its own user's home. */
export function pathOnWorker(path: string): string {
  const { home } = ownUser();
  return expandPath(path, home, { HOME: home });
}

/** Set-up and tests get no credential, even one that `worker.pass_env` would let through. */
export function repoContext(
  config: Config,
  { runAs, env }: Pick<Place, 'runAs' | 'env'>,
  team: Pick<Team, 'credentials' | 'test_timeout'>,
  credentials: Variables,
  marker: string,
): RepoContext {
  return {
    ...{ marker, runAs, stateFolder: teamsFolder(config), secrets: Object.values(credentials) },
    env: Object.fromEntries(Object.entries(env).filter(([name]) => !team.credentials?.includes(name))),
    testTimeoutMs: parseDuration(team.test_timeout ?? '') ?? TEAM_DEFAULTS.testTimeoutMs,
  };
}

export function redactorWith(base: Redactor, credentials: Variables): Redactor {
  // A job may name the address of its provider, or a switch, among its credentials.
  const own = createRedactor(Object.values(credentials).filter((value) => value.length >= 8));
  return {
    text: (text) => base.text(own.text(text)),
    lines: (lines) => base.lines(own.lines(lines)),
    value: (value) => base.value(own.value(value)),
  };
}

/** Each member's template, by its id. Throws when one cannot be used. */
export async function templatesOf(team: Team): Promise<Map<string, string>> {
  const templates = new Map<string, string>();
  for (const [id, member] of Object.entries(team.members)) {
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
