import type { OpsFinding } from '@agent-cpr/calls';
import { isRepoName, isSameName } from '@agent-cpr/forge';
import { MeshError } from '@agent-cpr/protocol';
import * as z from 'zod';
import type { OpsSettings } from '../../core/settings.ts';
import { canonicalZone } from '../zones.ts';
import { manifestZone, serviceLogDriver, serviceLogSize, serviceZone, type Remedy } from './remedies.ts';
import { refusal } from './set-value.ts';

// A finding comes from an agent that reads the world, and these words go into a commit under the user's name.
const word = z.string().regex(/^[\w.-]{0,253}$/);
const placeSchema = z.object({
  repo: z.string().refine(isRepoName),
  path: z.string().regex(/^[^\p{Cc}]+\.ya?ml$/iu),
  kind: word,
  name: word,
  group: word,
  container: word.default(''),
  zone: z.string().default(''),
});
type Place = z.output<typeof placeSchema>;

export interface Plan {
  repo: string;
  path: string;
  title: string;
  remedy: Remedy;
}

type Fix = Pick<Plan, 'title' | 'remedy'>;

/** The rules that have a fix, and the sources that find them. */
const FIXES = new Map<string, (place: Place, settings: OpsSettings) => Fix>([
  ['container-timezone', zoneFix],
  ['workload-timezone', zoneFix],
  ['log-driver', logDriverFix],
  ['log-unbounded', logSizeFix],
]);
export const SOURCES_WITH_FIXES = ['timezone', 'cluster-timezone', 'logging'];

export function planFix({ id, rule, data = {} }: OpsFinding, settings: OpsSettings): Plan {
  const fix = FIXES.get(rule);
  if (!fix) throw refusal(`No file in a repo can mend a finding of the rule ${rule}.`);
  if (data.candidates) throw refusal(`More than one file may define it: ${data.candidates}.`);
  if (!data.repo)
    throw new MeshError('not_found', `No file in a repo is known to define the subject of ${id}.`, {
      nextStep: 'See the provenance report. Once a repo defines it, run compliance again.',
    });
  const place = placeSchema.safeParse(data).data;
  if (!place) throw refusal(`${id} has a name or a path that is not safe to put in a pull request.`);
  const owner = place.repo.replace(/\/.*/, '');
  if (!settings.forge?.owners.some((known) => isSameName(known, owner)))
    throw new MeshError('forbidden', `${id} points to ${place.repo}, whose owner is not in forge.owners.`, {
      nextStep: `If the repo is yours, add ${owner} to forge.owners in ${settings.file}.`,
    });
  return { repo: place.repo, path: place.path, ...fix(place, settings) };
}

function zoneFix(place: Place): Fix {
  const { kind, name, zone } = place;
  if (canonicalZone(zone) === undefined) throw refusal('The finding names no time zone to set.');
  const remedy = kind === 'compose' ? serviceZone(name, zone) : manifestZone(place, zone);
  return { title: `Set the time zone of ${name} to ${zone}`, remedy };
}

function logSizeFix({ name }: Place, { compliance: { log_max_size } }: OpsSettings): Fix {
  return { title: `Limit the log of ${name} to ${log_max_size}`, remedy: serviceLogSize(name, log_max_size) };
}

/** Where logs go is taken from the user's own settings, never from the finding. */
function logDriverFix({ name }: Place, { compliance, file }: OpsSettings): Fix {
  const { log_drivers, log_options, log_max_size } = compliance;
  const [driver] = log_drivers;
  if (driver === undefined)
    throw new MeshError('config', `${file} names no log driver to set.`, { nextStep: 'Set compliance.log_drivers.' });
  const options = driver === 'json-file' ? { 'max-size': log_max_size, ...log_options } : log_options;
  return { title: `Set the log driver of ${name} to ${driver}`, remedy: serviceLogDriver(name, driver, options) };
}
