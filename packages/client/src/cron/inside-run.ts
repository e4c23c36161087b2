import { MeshError } from '@agent-cpr/protocol';

/** A run that can make jobs can multiply itself. It has no key, but may share an account with one. */
export function refuseInsideRun(env: NodeJS.ProcessEnv = process.env): void {
  if (env.CPR_RUN)
    throw new MeshError('forbidden', 'A run of a job cannot create, change or start jobs. Nothing was sent.', {
      nextStep: 'Say in the output what should change. To chain jobs, use `after`.',
    });
}
