import { fields } from '@agent-cpr/config';
import { isBranchName } from '@agent-cpr/forge';
import { canonicalZone } from './zones.ts';

const { list, named, section, text } = fields;

export const complianceSections = {
  compliance: section({
    /** The default is the zone that most hosts have. */
    timezone: text
      .refine((typed) => canonicalZone(typed) !== undefined, 'must be a time zone, such as Europe/Berlin')
      .optional(),
    /** Without any, every driver is allowed. A fix sets the first, with `log_options`. */
    log_drivers: list(text).default([]),
    log_options: named(text, text).default({}),
    log_max_size: text.refine((typed) => /^\d+[kmg]$/i.test(typed), 'must be a size such as 10m').default('10m'),
    required_branches: list(text.refine(isBranchName, 'must be a branch name')).default([]),
    required_files: list(text).default([]),
    /** Subjects and repos, with * for any text. */
    ignore: list(text).default(['*/kube-system/*']),
  }).prefault({}),
  /** On a workstation only: this token can write. */
  fix: section({ token_file: text.optional() }).prefault({}),
};
