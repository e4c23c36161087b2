import { randomUUID } from 'node:crypto';
import { constants } from 'node:fs';
import { chmod, copyFile, mkdir, rm, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { findProgram, packageRoot, runTree, shellQuote, SYSTEM_PATH } from '@agent-cpr/proc';
import { MeshError, VERSION } from '@agent-cpr/protocol';

export interface InstalledTools {
  /** The full path of `a2a`. */
  A2A_BIN: string;
  /** The folder to put at the front of PATH. */
  pathEntry: string;
}

const TOOLS = ['a2a', 'a2a-spawn'];
const BUNDLES = ['launch.cjs', 'execa.cjs', ...TOOLS.flatMap((name) => [`${name}.cjs`, `${name}.cjs.cache`])];
const TRIAL_TIMEOUT_MS = 60_000;

/**
 * Leaves `a2a` and `a2a-spawn` in a folder, with all that they need, and runs both as `runAs` to prove it.
 * That user need not be able to read this installation, or its Node. The folder is the caller's own,
 * and the user must be able to enter the folders above it.
 */
export async function installTools(folder: string, runAs?: string): Promise<InstalledTools> {
  const place = resolve(folder);
  await mkdir(place, { recursive: true });
  await chmod(place, 0o755);
  for (const name of BUNDLES) await copyAnew(join(packageRoot(), 'dist', name), join(place, name), 0o644);

  const copiedNode = join(place, 'a2a-node');
  // A Node that needs libraries from its own folder does not survive being copied, so the system's comes last.
  const nodes = new Set([process.execPath, copiedNode, findProgram('node', SYSTEM_PATH) ?? process.execPath]);
  let firstFailure: string | undefined;
  for (const node of nodes) {
    if (node === copiedNode) await copyAnew(process.execPath, copiedNode, 0o755);
    for (const name of TOOLS) await writeStarter(place, name, node);
    const failure = await tryTools(place, runAs);
    if (failure === undefined) return { A2A_BIN: join(place, 'a2a'), pathEntry: place };
    firstFailure ??= failure;
    await rm(copiedNode, { force: true });
  }
  throw new MeshError('failed', `${runAs ?? 'This user'} cannot run a2a from ${place}: ${firstFailure}`, {
    nextStep: 'Check that the user may enter that folder and those above it, and that it is not mounted noexec.',
  });
}

/** Never writes through a link that lies in the file's place. */
async function copyAnew(source: string, target: string, mode: number): Promise<void> {
  await rm(target, { force: true });
  await copyFile(source, target, constants.COPYFILE_EXCL | constants.COPYFILE_FICLONE);
  await chmod(target, mode);
}

async function writeStarter(place: string, name: string, node: string): Promise<void> {
  const path = join(place, name);
  const command = [node, join(place, 'launch.cjs'), name].map(shellQuote).join(' ');
  await rm(path, { force: true });
  await writeFile(path, `#!/bin/sh\nexec ${command} "$@"\n`, { flag: 'wx' });
  await chmod(path, 0o755);
}

/** What went wrong, or nothing when both programs told their version. */
async function tryTools(place: string, runAs: string | undefined): Promise<string | undefined> {
  const said = { stdout: '', stderr: '' };
  const result = await runTree({
    command: ['/bin/sh', '-c', 'for tool; do "$tool" --version; done', 'sh', ...TOOLS.map((name) => join(place, name))],
    env: { PATH: SYSTEM_PATH },
    cwd: '/',
    runAs,
    marker: randomUUID(),
    timeoutMs: TRIAL_TIMEOUT_MS,
    onStdout: (text) => (said.stdout += text),
    onStderr: (text) => (said.stderr += text),
  });
  if (result.ending === 'not_started') throw new MeshError('failed', result.error ?? 'The shell did not start.');
  if (TOOLS.every((name) => said.stdout.includes(`${name} v${VERSION}`))) return undefined;
  return said.stderr.trim().split('\n')[0] || `it printed no version (${result.ending}).`;
}
