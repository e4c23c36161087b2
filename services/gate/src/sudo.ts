import { resolve } from 'node:path';
import {
  describeResult,
  loadSudoSettings,
  openGate,
  postRequest,
  readOwnedFile,
  reportRequest,
} from '@agent-cpr/gates';
import { EXIT, MeshError, messageOf } from '@agent-cpr/protocol';
import { exitWithError } from '@agent-cpr/runtime';

/** The wrapper fixes the first two words. The rest are the caller's, and none of them is ever read as a flag. */
export async function runUnderSudo([command = '', settingsFile = '', ...words]: string[]): Promise<never> {
  try {
    await publish(command, settingsFile, words);
    process.exit(EXIT.done);
  } catch (error) {
    exitWithError(command, error);
  }
}

async function publish(command: string, settingsFile: string, words: string[]): Promise<void> {
  const isReport = command === 'report-issue';
  const usage = `${command} ${isReport ? 'NAME FILE' : 'FILE'}`;
  if (words.length !== (isReport ? 2 : 1) || words.some((word) => word.startsWith('-')))
    throw new MeshError('usage', `usage: ${usage}. It takes no flags.`);
  const { SUDO_USER: sender, SUDO_UID: uid = '' } = process.env;
  if (!sender || !/^\d+$/.test(uid))
    throw new MeshError('usage', 'This runs only under sudo.', { nextStep: `sudo -n -u GATE_USER ${usage}` });
  const file = resolve(words.at(-1) ?? '');
  process.chdir('/');

  const settings = await loadSudoSettings(settingsFile);
  const text = await readOwnedFile(file, Number(uid), settings.max_bytes);
  const gate = await openGate(settings);
  const result = await gate.handle(sender, isReport ? reportRequest(words[0] ?? '', text) : postRequest(file, text));
  process.stdout.write(`${describeResult(result)}\n`);
  // Perhaps no service runs, so each call also sends what earlier ones left waiting.
  if (result.outcome !== 'queued')
    await gate.retry((problem) => process.stderr.write(`An earlier request: ${messageOf(problem)}\n`));
}
