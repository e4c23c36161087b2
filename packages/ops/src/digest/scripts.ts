import { dirname } from 'node:path';
import { SEVERITIES } from '@agent-cpr/calls';
import { commandArguments, run, SYSTEM_PATH } from '@agent-cpr/proc';
import { formatDuration, MeshError, parseJson } from '@agent-cpr/protocol';
import * as z from 'zod';
import { settingsPath, type OpsSettings } from '../core/settings.ts';
import type { Found, Source } from '../core/types.ts';
import { firstFault } from '../facts/parse.ts';

const FINDINGS_MAX = 1000;
const OUTPUT_BYTES_MAX = 1024 * 1024;
/** The script's own deadline comes first, since its message says more than the runner's. */
const ENDING_MS = 5000;

const lineSchema = z.object(
  {
    subject: z.string().min(1),
    message: z.string().min(1),
    severity: z.string().toLowerCase().pipe(z.enum(SEVERITIES)).default('warning'),
    rule: z
      .string()
      .regex(/^[\w-]{1,40}$/)
      .default('script'),
  },
  'it is not a JSON object',
);

/** One JSON object on each line. One bad line fails it all, since it may have been a finding. */
export function parseScriptOutput(printed: string): Found[] {
  const nextStep = 'See docs/ops-digest.md for the format.';
  const lines = printed.split('\n').map((line) => line.trim());
  if (Buffer.byteLength(printed) > OUTPUT_BYTES_MAX || lines.filter(Boolean).length > FINDINGS_MAX)
    throw new MeshError('failed', `The script printed over ${FINDINGS_MAX} lines, or over 1 MiB.`, { nextStep });
  return lines.flatMap((line, index) => {
    if (!line) return [];
    const parsed = lineSchema.safeParse(parseJson(line));
    if (parsed.success) return parsed.data;
    const fault = firstFault(parsed.error);
    throw new MeshError('failed', `Line ${index + 1} of the script's output is no finding (${fault}).`, { nextStep });
  });
}

export function scriptSources(settings: OpsSettings): Source[] {
  return Object.entries(settings.digest.scripts).map(([name, { command, timeout, env }]) => ({
    name: `script-${name}`,
    timeoutMs: timeout + ENDING_MS,
    async collect({ signal, isDryRun }) {
      const [program, ...args] = commandArguments(command);
      const result = await run(program.includes('/') ? settingsPath(settings, program) : program, args, {
        timeoutMs: timeout,
        signal,
        cwd: dirname(settings.file),
        env: { PATH: SYSTEM_PATH, LANG: 'C.UTF-8', CPR_DRY_RUN: isDryRun ? '1' : undefined, ...env },
      });
      if (result.ok && !result.timedOut) return { found: parseScriptOutput(result.stdout) };
      const ending = result.timedOut
        ? `did not end within ${formatDuration(timeout)}`
        : result.exitCode === undefined
          ? 'is missing, is not executable, or was killed'
          : `exited with status ${result.exitCode}`;
      throw new MeshError('failed', `The script ${ending}.`, { nextStep: 'Run it by hand to see why.' });
    },
  }));
}
