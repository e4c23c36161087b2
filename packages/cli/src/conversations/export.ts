import { chmod } from 'node:fs/promises';
import { expandPath } from '@agent-cpr/config';
import { statIfPresent, writeAtomically } from '@agent-cpr/files';
import { conversationMarkdown } from '@agent-cpr/peers';
import { counted, MeshError, messageOf } from '@agent-cpr/protocol';
import type { Command } from 'commander';
import { globalsOf } from '../globals.ts';
import { report } from '../output.ts';
import { storedTasks } from './stored.ts';

export async function exportMarkdown(command: Command): Promise<void> {
  const globals = globalsOf(command);
  const { output } = command.opts<{ output?: string }>();
  const tasks = await storedTasks(command, { peer: command.args[0] });
  const markdown = conversationMarkdown(tasks);
  if (output === undefined) {
    report(globals, { ok: true, exchanges: tasks.length, markdown }, () => [markdown.trimEnd()]);
    return;
  }
  const file = expandPath(output, '.', process.env);
  await writePrivately(file, markdown);
  report(globals, { ok: true, exchanges: tasks.length, file }, () => [
    `Wrote ${counted(tasks.length, 'exchange')} to ${file}.`,
  ]);
}

async function writePrivately(file: string, text: string): Promise<void> {
  try {
    const old = await statIfPresent(file);
    if (old && !old.isFile()) throw new Error('it is not a regular file');
    // The new file takes the old one's mode.
    if (old) await chmod(file, 0o600);
    await writeAtomically(file, text);
  } catch (error) {
    throw new MeshError('failed', `Cannot write ${file} (${messageOf(error)}).`, {
      nextStep: 'Give --output a file in a folder of your own.',
    });
  }
}
