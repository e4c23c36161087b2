import { dirname, join, resolve } from 'node:path';
import { expandPath, fields, parseYamlFile, type Config, type Variables } from '@agent-cpr/config';
import { readText } from '@agent-cpr/files';
import { MeshError, nameSchema } from '@agent-cpr/protocol';
import type * as z from 'zod';
import { complianceSections } from '../compliance/settings.ts';
import { digestSections } from '../digest/settings.ts';
import { docsSections } from '../docs/settings.ts';
import { factsSections } from '../facts/settings.ts';
import { kubernetesSections } from '../kubernetes/settings.ts';

const FILE_BYTES_MAX = 256 * 1024;
const TOKEN_BYTES_MAX = 64 * 1024;
const { httpUrl, list, section, text } = fields;
const gate = text.pipe(nameSchema).optional();

export const opsSchema = section({
  state_folder: text.optional(),
  /** Where reports go while no gate is named. */
  reports_folder: text.optional(),
  gates: section({ issues: gate, posts: gate, branches: gate }).prefault({}),
  /** For reading only. */
  forge: section({ url: httpUrl, token_file: text.optional(), owners: list(text).default([]) }).optional(),
  ...factsSections,
  ...complianceSections,
  ...kubernetesSections,
  ...digestSections,
  ...docsSections,
});

export type OpsSettings = z.output<typeof opsSchema> & {
  /** Where they are, or would be. Paths in them are relative to it. */
  file: string;
};

/** A file of its own, so that a run can read it without the mesh's keys. Without one, the defaults hold. */
export async function loadOpsSettings(config: Config, named: string | undefined, env: Variables): Promise<OpsSettings> {
  const chosen = named ?? (env.CPR_OPS || undefined);
  const file = resolve(chosen ?? join(dirname(config.paths.configFile), 'ops.yaml'));
  const source = (await readText(file, FILE_BYTES_MAX))?.text;
  if (source === undefined && chosen !== undefined)
    throw new MeshError('config', `There is no file ${file}.`, { nextStep: 'Correct --ops or CPR_OPS.' });
  return {
    ...parseYamlFile(file, source ?? '', opsSchema, env, { manual: "docs/ops.md, with its agents' pages," }).value,
    file,
  };
}

export function settingsPath({ file }: OpsSettings, typed: string): string {
  return expandPath(typed, dirname(file), process.env);
}

/** Every token that this process has read, so that none can reach a report. */
export const tokensRead = new Set<string>();

/** Secrets stand in files, so that each can be readable by the one agent that needs it. */
export async function readToken(settings: OpsSettings, typed: string): Promise<string> {
  const path = settingsPath(settings, typed);
  const token = (await readText(path, TOKEN_BYTES_MAX))?.text.trim();
  if (token) tokensRead.add(token);
  if (token && !/\s/.test(token)) return token;
  throw new MeshError('config', `${path} ${token === undefined ? 'does not exist' : 'does not hold one token'}.`, {
    nextStep: 'Put the token in it, alone on one line.',
  });
}
