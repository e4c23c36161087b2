import type { CallInput } from '@agent-cpr/calls';

/** How one attempt to deliver went. */
export type Report = Omit<CallInput<'report-parcel'>, 'job' | 'run' | 'target'>;
