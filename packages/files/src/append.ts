import { closeSync, constants, fstatSync, openSync, readFileSync } from 'node:fs';
import { MeshError, systemCodeOf } from '@agent-cpr/protocol';

/** As the flag `a`, but a named pipe in the file's place cannot hang the caller for good. */
export const APPEND_FLAGS = constants.O_WRONLY | constants.O_APPEND | constants.O_CREAT | constants.O_NONBLOCK;

/** Opens or makes a private file to append to, and gives what it holds so far. */
export function openJournal(path: string, bytesMax: number): { file: number; text: string } {
  const refusal = (why: string): MeshError =>
    new MeshError('config', `The journal ${path} ${why}.`, {
      nextStep:
        'Check its owner and mode. If it is damaged, move it away: work that was under way then counts as lost.',
    });
  let file: number | undefined;
  try {
    file = openSync(path, APPEND_FLAGS, 0o600);
    const stats = fstatSync(file);
    if (!stats.isFile()) throw refusal('is not a regular file');
    if (stats.size > bytesMax) throw refusal(`is over ${bytesMax / 2 ** 20} MiB`);
    return { file, text: readFileSync(path, 'utf8') };
  } catch (error) {
    if (file !== undefined) closeSync(file);
    throw error instanceof MeshError ? error : refusal(`cannot be opened (${systemCodeOf(error) ?? 'unknown error'})`);
  }
}
