import { dirname, join, resolve } from 'node:path';
import { expandPath, fields, parseYamlFile, type Paths } from '@agent-cpr/config';
import { readText } from '@agent-cpr/files';
import { isRepoName } from '@agent-cpr/forge';
import { isName, MeshError, NAME_RULE, nameSchema } from '@agent-cpr/protocol';
import type * as z from 'zod';

const FILE_BYTES_MAX = 64 * 1024;
/** With JSON's escapes it still fits into one NATS message. */
export const TEXT_BYTES_MAX = 256 * 1024;
export const GATE_KINDS = ['issues', 'posts', 'branches'] as const;
export type GateKind = (typeof GATE_KINDS)[number];

const { commandLine, httpUrl, list, named, oneOf, section, text, wholeNumber, yesOrNo } = fields;
const repo = text.refine(isRepoName, 'must be OWNER/NAME');
const folderInRepo = text
  .transform((typed) => typed.replace(/^(\.\/)?(.*?)\/?$/, '$2'))
  .refine((typed) => /^\w[\w.-]*(\/\w[\w.-]*)*$/.test(typed), 'must be a folder in the repo, such as content/posts');

export const gateSchema = section({
  kind: oneOf(GATE_KINDS),
  forge: section({ url: httpUrl, token_file: text, repo: repo.optional() }).optional(),
  /** For each sender, the report names, post files or branches that it may publish. A * stands for any text. */
  senders: named(nameSchema, list(text)).default({}),
  /** The repos that may get a branch, as OWNER/NAME or OWNER/*. */
  repos: list(text.refine((typed) => /^[\w.-]+\/[\w.*-]+$/.test(typed), 'must be OWNER/NAME or OWNER/*')).default([]),
  /** Issue numbers, by report name. */
  adopt: named(nameSchema, wholeNumber(1, 2 ** 31)).default({}),
  posts_folder: folderInRepo.default('posts'),
  max_bytes: wholeNumber(1, TEXT_BYTES_MAX).default(TEXT_BYTES_MAX),
  /** Treats a private repo, or files, as public. */
  public: yesOrNo.default(false),
  private_hosts: list(text).default([]),
  lint_off: list(text).default([]),
  gitleaks: text.optional(),
  check: commandLine.optional(),
  state_folder: text.optional(),
  /** Where Markdown files go while there is no forge. */
  output_folder: text.optional(),
})
  .refine(({ kind, forge }) => !forge || kind === 'branches' || forge.repo, {
    path: ['forge'],
    error: 'needs a repo, as OWNER/NAME',
  })
  .refine(({ kind, forge }) => forge ?? kind !== 'branches', { path: ['kind'], error: 'needs a forge' });

/** Its paths are absolute. */
export type GateSettings = z.output<typeof gateSchema> & {
  name: string;
  file: string;
  state_folder: string;
  output_folder: string;
};

/** Each gate has a file of its own, so that its user can read that one alone. */
export function gateFile({ configFile }: Pick<Paths, 'configFile'>, name: string): string {
  if (!isName(name)) throw new MeshError('usage', `A gate's name must be ${NAME_RULE}.`);
  return join(dirname(configFile), 'gates', `${name}.yaml`);
}

export async function loadGateSettings(name: string, file: string, stateDir: string): Promise<GateSettings> {
  const source = (await readText(file, FILE_BYTES_MAX))?.text;
  if (source !== undefined) return parseGateSettings(name, resolve(file), source, stateDir);
  throw new MeshError('config', `There is no file ${file}.`, {
    nextStep: "Write the gate's settings there, as docs/gates.md shows, or run `cpr ops install`.",
  });
}

/** No variable is filled in, since under sudo the caller would choose it. */
export function parseGateSettings(name: string, file: string, source: string, stateDir: string): GateSettings {
  const { value } = parseYamlFile(file, source, gateSchema, undefined, { manual: 'docs/gates.md' });
  const path = (typed: string): string => expandPath(typed, dirname(file), {});
  return {
    ...value,
    name,
    file,
    forge: value.forge && { ...value.forge, token_file: path(value.forge.token_file) },
    gitleaks: value.gitleaks?.includes('/') ? path(value.gitleaks) : value.gitleaks,
    state_folder: path(value.state_folder ?? join(stateDir, 'gates', name)),
    output_folder: path(value.output_folder ?? join(stateDir, value.kind === 'posts' ? 'posts' : 'reports')),
  };
}
