import { runTree } from '@agent-cpr/proc';
import { MeshError } from '@agent-cpr/protocol';
import type { PromptRequest } from './types.ts';

export const FILE_BYTES_MAX = 1024 * 1024;
const TIMEOUT_MS = 30_000;

export function cannot(message: string, nextStep: string): MeshError {
  return new MeshError('failed', message, { nextStep });
}

/**
 * Runs a short script as the run's user. The worker may see less than that user does, or far more,
 * and must not hand a run a file that it could not read itself.
 */
export async function askShell(
  { env, cwd, marker, runAs }: PromptRequest,
  script: string,
  args: readonly string[],
): Promise<{ ok: boolean; stdout: string }> {
  let stdout = '';
  const result = await runTree({
    command: ['/bin/sh', '-c', script, 'sh', ...args],
    env,
    cwd,
    runAs,
    marker: `${marker}-check`,
    timeoutMs: TIMEOUT_MS,
    onStdout: (text) => (stdout += stdout.length > FILE_BYTES_MAX ? '' : text),
    onStderr: () => undefined,
  });
  if (result.ending !== 'exited') throw new Error(result.error ?? `Looking for ${args.join(', ')} took too long.`);
  return { ok: result.exitCode === 0, stdout };
}

/** The path of the first of these programs that the run's user can run. */
export async function findAsUser(request: PromptRequest, programs: readonly string[]): Promise<string | undefined> {
  const script = 'for name; do path=$(command -v -- "$name") && [ -f "$path" -a -x "$path" ] && break; path=; done';
  return (await askShell(request, `${script}; printf %s "$path"`, programs)).stdout || undefined;
}

/** A text file without its byte order mark, or nothing when there is no such file. */
export async function readAsUser(request: PromptRequest, path: string): Promise<string> {
  const script = `[ -e "$1" ] || exit 0; [ -f "$1" ] && command -p head -c ${FILE_BYTES_MAX + 1} -- "$1"`;
  const { ok, stdout } = await askShell(request, script, [path]);
  if (!ok) throw cannot(`Cannot read ${path}.`, "Check that it is a file that the job's user may read.");
  if (Buffer.byteLength(stdout) > FILE_BYTES_MAX) throw cannot(`${path} is over 1 MiB.`, 'Shorten it.');
  return stdout.replace(/^\uFEFF/, '');
}
