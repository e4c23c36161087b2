import { jobSchema, type Job, type Jobs } from '@agent-cpr/calls';
import { Scalar, stringify } from 'yaml';
import { mapFillable } from './values.ts';

const VARIABLE = /\$\{[A-Za-z_]\w*(?::-[^}]{0,1000})?\}/g;

/** YAML that `readJobFile` reads back as the same jobs, sorted by name and with their fields in one order. */
export function writeJobFile(jobs: Jobs): string {
  const keys = Object.keys(jobSchema.shape) as (keyof Job)[];
  const sorted = Object.entries(jobs)
    .toSorted(([a], [b]) => (a < b ? -1 : 1))
    .map(([name, job]) => {
      const given = keys.filter((key) => job[key] !== undefined);
      const written = given.map((key) => [key, mapFillable(key, job[key], (text) => text.replace(VARIABLE, '$$$&'))]);
      return [name, Object.fromEntries(written)] as [string, unknown];
    });
  return stringify({ jobs: new Map(sorted) }, quotedIfBlank, {
    lineWidth: 0,
    aliasDuplicateObjects: false,
    doubleQuotedAsJSON: true,
    blockQuote: 'literal',
  });
}

/** The library writes a blank value of several lines as a block, which loses its spaces. */
function quotedIfBlank(_key: unknown, value: unknown): unknown {
  if (typeof value !== 'string' || value.trim() !== '') return value;
  return Object.assign(new Scalar(value), { type: Scalar.QUOTE_DOUBLE });
}
