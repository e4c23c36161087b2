import { cannot } from '../as-user.ts';
import type { Adapter } from '../types.ts';
import { providerVariables } from './shared.ts';

const NOT_RUNNABLE = /: (command )?not found$/m;

/** Any shell command: the prompt goes to its stdin, and its stdout is the answer. */
export function commandAdapter(command: string): Adapter {
  return {
    programs: () => ['/bin/sh'],
    installHint: 'Install a POSIX shell.',
    loginHint: "Check the command's key, as the job's user.",
    permissionHint: "Check the command's permissions.",
    variables: providerVariables('CODEX_(API_KEY|HOME)'),
    skillFolders: () => [],
    check({ toolsets }) {
      if (toolsets?.length)
        throw cannot('An agent command has no toolsets.', "Take them out of the job, and use the command's own flags.");
    },
    launch: ({ prompt, model, provider }, { report }) => ({
      args: ['-c', command],
      input: prompt,
      env: { CPR_MODEL: model, CPR_PROVIDER: provider },
      finish() {
        report.finished = true;
        if (!report.answer && NOT_RUNNABLE.test(report.stderr))
          report.problem = { kind: 'missing', detail: report.stderr };
      },
    }),
  };
}
