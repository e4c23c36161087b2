import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { commandArguments, run, SYSTEM_PATH } from '@agent-cpr/proc';
import type { GateSettings } from '../settings.ts';
import { refusal, scannerFailure } from './refusal.ts';
import { howItEnded, inEmptyFolder, TIMEOUT_MS } from './scanner-run.ts';

/** The user's own check. What it prints could quote a secret, so only a line number is taken from it. */
export async function runUserCheck(
  settings: GateSettings,
  text: string,
  variables: Record<string, string>,
): Promise<void> {
  const { check } = settings;
  if (check === undefined) return;
  const [program, ...args] = commandArguments(check);
  await inEmptyFolder(settings.state_folder, async (cwd) => {
    const file = join(cwd, 'text.md');
    await writeFile(file, text);
    const env = { PATH: SYSTEM_PATH, HOME: cwd, GATE_FILE: file, ...variables };
    const result = await run(program, args, { cwd, env, input: text, timeoutMs: TIMEOUT_MS });
    if (result.ok) return;
    if (result.exitCode !== 1) throw scannerFailure('the check command', howItEnded(result));
    const [, line] = /(?:^|text\.md:|\bline )(\d{1,6})\b/m.exec(`${result.stdout}\n${result.stderr}`) ?? [];
    throw refusal(
      `the check command rejects ${line ? `line ${line}` : 'the text'}.`,
      `Run the check of ${settings.file} on the text to see why.`,
    );
  });
}
