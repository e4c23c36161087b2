import { write as writeBytes } from 'node:fs';
import { promisify } from 'node:util';
import { readUpTo } from '@agent-cpr/files';
import { explain, messageOf, systemCodeOf } from '@agent-cpr/protocol';
import { Failure, STATUS } from './failure.ts';

export const STDOUT = 1;
export const STDERR = 2;
const FULL_PIPE_WAIT_MS = 5;

const writeSome = promisify(writeBytes);

/** Resolves once the kernel has every byte, and rejects otherwise. Timers go on running while a pipe is full. */
export async function write(descriptor: number, text: string): Promise<void> {
  const bytes = Buffer.from(text);
  for (let written = 0; written < bytes.length;) {
    try {
      written += (await writeSome(descriptor, bytes, written)).bytesWritten;
    } catch (error) {
      if (systemCodeOf(error) !== 'EAGAIN')
        throw new Error(`cannot write the output (${messageOf(error)})`, { cause: error });
      await new Promise((resolve) => setTimeout(resolve, FULL_PIPE_WAIT_MS));
    }
  }
}

/** For output that nothing depends on: a reader who has left, as with `| head`, is no fault. */
export async function print(text: string): Promise<void> {
  await write(STDOUT, text).catch((error: unknown) => {
    if (!(error instanceof Error && systemCodeOf(error.cause) === 'EPIPE')) throw error;
  });
}

export async function warn(program: string, text: string): Promise<void> {
  await write(STDERR, `${program}: ${text}\n`).catch(() => undefined);
}

/** All of stdin, or nothing when it holds more than `bytesMax`. */
export async function readStdin(bytesMax: number): Promise<string | undefined> {
  return (await readUpTo(process.stdin, bytesMax))?.toString();
}

/** Does a program's work, and exits. */
export async function runProgram(program: string, work: () => Promise<void>): Promise<never> {
  try {
    await work();
  } catch (error) {
    await warn(program, explain(error));
    process.exit(error instanceof Failure ? error.status : STATUS.refused);
  }
  process.exit(0);
}
