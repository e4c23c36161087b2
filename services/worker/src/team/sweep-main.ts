import { sweepSession } from './markers.ts';

/** What a session's guard becomes once its worker has died. */
export async function main(): Promise<void> {
  const { CPR_SWEEP: token, CPR_SWEEP_AS: runAs } = process.env;
  process.exitCode = token && (await sweepSession(token, runAs)) ? 0 : 1;
}
