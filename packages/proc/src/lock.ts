import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { open } from 'node:fs/promises';
import { MeshError } from '@agent-cpr/protocol';
import { findSystemProgram } from './environment.ts';

export interface Lock {
  release(): Promise<void>;
}

/**
 * Takes the kernel's lock on an existing folder, or returns undefined when another holds it.
 * It needs no free disk and ends with its holder, so it is never stale. Node has no flock call,
 * but the lock belongs to the open file, which outlives the flock program that sets it.
 */
export async function tryLock(folder: string): Promise<Lock | undefined> {
  const program = findSystemProgram('flock');
  if (!program) throw new MeshError('failed', 'The flock program is missing.', { nextStep: 'Install util-linux.' });
  const handle = await open(folder, 'r');
  let isHeld = false;
  try {
    const child = spawn(program, ['-n', '3'], { stdio: ['ignore', 'ignore', 'ignore', handle.fd], env: {} });
    const [exitCode] = (await once(child, 'exit')) as [number | null];
    isHeld = exitCode === 0;
    if (isHeld) return { release: () => handle.close() };
    if (exitCode === 1) return undefined;
    throw new MeshError('failed', `Cannot lock ${folder}.`, {
      nextStep: 'Keep it on a file system that supports flock.',
    });
  } finally {
    if (!isHeld) await handle.close();
  }
}
