import { MeshError } from '@agent-cpr/protocol';
import { requireJobName, type Session } from '../cron/session.ts';

export const FIRST_TEAM = 'Write a job with a team, as in docs/teams.md, and apply it with `cpr cron apply FILE`.';

/** The team that is named, else the only one. */
export async function chooseTeam({ team, options }: Session, named: string | undefined): Promise<string> {
  if (named !== undefined) return requireJobName(named);
  const name = onlyTeam((await team.status(undefined, options)).map(({ job }) => job));
  if (name === undefined) throw new MeshError('not_found', 'There is no team.', { nextStep: FIRST_TEAM });
  return name;
}

export function onlyTeam(names: readonly string[], nextStep: string = 'Name one of them.'): string | undefined {
  if (names.length > 1) throw new MeshError('usage', `There are several teams: ${names.join(', ')}.`, { nextStep });
  return names[0];
}
