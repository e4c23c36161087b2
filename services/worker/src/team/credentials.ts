import type { Team } from '@agent-cpr/calls';
import { meshFiles, type Config } from '@agent-cpr/config';
import { MeshError } from '@agent-cpr/protocol';
import { createRedactor, type Redactor } from '@agent-cpr/redact';
import { passable, pick, type Variables } from '../run/environment.ts';

/** The variables that the job names for its members, and a fault when one of them is not there. */
export async function credentialsOf(
  config: Config,
  { credentials: names = [] }: Pick<Team, 'credentials'>,
): Promise<{ credentials: Variables; fault?: MeshError }> {
  const credentials = names.length > 0 ? pick(await passable(config), names) : {};
  const missing = names.filter((name) => !credentials[name]);
  if (missing.length === 0) return { credentials };
  const fault = new MeshError('config', `The worker ${config.name} has no value to give for ${missing.join(', ')}.`, {
    nextStep:
      `Set it in ${meshFiles(config).folder}/.env, or take it out of the job's credentials. ` +
      "The worker's own login and its targets' secrets are never given.",
  });
  return { credentials, fault };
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
