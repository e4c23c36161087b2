import { fields } from '@agent-cpr/config';

/** The keys under `bridge.hermes`. */
export const hermesBackendSchema = fields.section({});
