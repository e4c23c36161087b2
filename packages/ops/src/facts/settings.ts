import { fields } from '@agent-cpr/config';
import { nameSchema } from '@agent-cpr/protocol';

const { duration, list, section, text } = fields;

export const factsSections = {
  facts: section({
    /** Holds HOST.json for each host that does not push. */
    folder: text.optional(),
    /** Those that must have facts. */
    hosts: list(text.pipe(nameSchema)).default([]),
    max_age: duration(60_000).default(26 * 3_600_000),
  }).prefault({}),
};
