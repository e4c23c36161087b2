import { join } from 'node:path';
import { readText } from '@agent-cpr/files';
import { isRecord, messageOf, nextStepOf, parseJson } from '@agent-cpr/protocol';
import { secretsInVariables } from '@agent-cpr/redact';
import { dotenvAssignments } from './dotenv.ts';
import { secretsInBrokenText, secretsInJson, secretsInTree } from './secrets.ts';
import { mappingAt, type ConfigProblem, type HermesConfig } from './tree.ts';

const FILE_BYTES_MAX = 1024 * 1024;
const FILES = ['config.yaml', '.env', 'gateway.json', 'auth.json', 'webhook_subscriptions.json'];

interface Source {
  text: string;
  problem?: ConfigProblem;
}

/** Every file that `readHermesConfig` reads. */
export function hermesConfigFiles(home: string): string[] {
  return FILES.map((name) => join(home, name));
}

/** Never throws: a missing file is an empty one, as it is for Hermes, and any other fault comes back as `problem`. */
export async function readHermesConfig(home: string): Promise<HermesConfig> {
  const [yaml, dotenv, ...json] = await Promise.all(hermesConfigFiles(home).map(readSource));
  const settings = await readSettings(join(home, 'config.yaml'), yaml?.text ?? '');
  const assignments = dotenvAssignments(dotenv?.text ?? '');
  const secrets = [
    // One by one, because a value that a later line replaces may still be valid.
    ...assignments.flatMap(([name, value]) => secretsInVariables({ [name]: value })),
    ...settings.secrets,
    ...json.flatMap(({ text }) => (text === '' ? [] : secretsInJson(text))),
  ];
  return {
    tree: settings.tree,
    problem: yaml?.problem ?? settings.problem ?? dotenv?.problem,
    dotenv: Object.fromEntries(assignments),
    secrets: [...new Set(secrets)],
    unreadable: [yaml, dotenv, ...json].find((source) => source?.problem)?.problem?.message,
    // Hermes passes over a gateway.json that it cannot parse.
    legacyPlatforms: mappingAt(parseJson(json[0]?.text ?? ''), 'platforms'),
  };
}

async function readSource(path: string): Promise<Source> {
  try {
    return { text: (await readText(path, FILE_BYTES_MAX))?.text ?? '' };
  } catch (error) {
    const nextStep = nextStepOf(error) ?? 'Check the file and its disk.';
    return { text: '', problem: { message: messageOf(error), nextStep } };
  }
}

async function readSettings(path: string, text: string): Promise<Pick<HermesConfig, 'tree' | 'problem' | 'secrets'>> {
  const broken = (what: string, nextStep: string, partial?: unknown): Awaited<ReturnType<typeof readSettings>> => ({
    tree: {},
    problem: { message: `${path} ${what}.`, nextStep },
    // Hermes' own log may quote the line at fault.
    secrets: [...secretsInTree(partial), ...secretsInBrokenText(text)],
  });
  if (text.trim() === '') return { tree: {}, problem: undefined, secrets: [] };
  try {
    const { value, fault } = (await import('./yaml.ts')).parseHermesYaml(text);
    if (fault)
      return broken(
        `${fault.reason} (line ${fault.line}, column ${fault.column})`,
        'Correct that line or the one above it, or put back the last good copy. Until then Hermes ignores the whole file.',
        value,
      );
    if (value !== null && !isRecord(value))
      return broken('is not a mapping of settings', 'Write it as "key: value" lines, or put back the last good copy.');
    return { tree: value ?? {}, problem: undefined, secrets: secretsInTree(value) };
  } catch {
    return broken('is nested too deeply to read', 'Put back the last good copy.');
  }
}
