import { createReadStream } from 'node:fs';
import { readUpTo } from '@agent-cpr/files';
import { JOB_FILE_BYTES_MAX } from '@agent-cpr/jobs';
import { MeshError, systemCodeOf } from '@agent-cpr/protocol';

/** The text of a file, or of stdin for `-`. A stream, so that a pipe such as <(...) serves as well as a file. */
export async function readInput(file: string, what: string): Promise<string> {
  const bytes = await readUpTo(file === '-' ? process.stdin : createReadStream(file), JOB_FILE_BYTES_MAX).catch(
    (error: unknown) => {
      throw new MeshError('usage', `Cannot read ${file} (${systemCodeOf(error) ?? 'unknown error'}).`, {
        nextStep: `Name ${what}, or - for stdin.`,
      });
    },
  );
  if (!bytes)
    throw new MeshError('usage', `${file} is over ${JOB_FILE_BYTES_MAX / 2 ** 20} MiB, the most that is read.`, {
      nextStep: 'Split it.',
    });
  return decoded(file, bytes);
}

/** Windows PowerShell saves UTF-16. Any other encoding would silently garble a prompt or a script. */
function decoded(file: string, bytes: Buffer): string {
  const encoding = { fffe: 'utf-16le', feff: 'utf-16be' }[bytes.toString('hex', 0, 2)] ?? 'utf-8';
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    throw new MeshError('usage', `${file} is not UTF-8 text.`, { nextStep: 'Save it as UTF-8.' });
  }
}
