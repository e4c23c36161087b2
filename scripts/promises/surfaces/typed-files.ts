import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fields, webSchema } from '@agent-cpr/config';
import { opsSchema } from '@agent-cpr/ops';
import { AGENT_NAMES } from '@agent-cpr/protocol';
import { parse } from 'yaml';
import * as z from 'zod';
import { fileSchema } from '../../../packages/config/src/schema.ts';
import { TARGET_KINDS, type TargetKind } from '../../../packages/config/src/target-kinds.ts';
import { gateSchema } from '../../../packages/gates/src/settings.ts';
import { typedJobSchema } from '../../../packages/jobs/src/file/typed-job.ts';
import { bridgeSchema } from '../../../packages/peers/src/settings/schema.ts';
import { ROOT } from '../../bundles.ts';
import { DRAFT, type JsonSchema } from '../shapes/json-schema.ts';
import { asTyped, block, orEmpty, type Hints } from './as-typed.ts';

const HELP = parse(readFileSync(join(ROOT, 'scripts/promises/surfaces/key-help.yaml'), 'utf8')) as Record<
  string,
  string
>;

const hints: Hints = {
  help(path) {
    const endings = path.split('.').map((_, start, keys) => keys.slice(start).join('.'));
    return endings.map((ending) => HELP[ending]).find(Boolean);
  },
  opaque(path) {
    if (path === 'config.bridge') return asTyped(bridgeSchema, path, hints);
    if (path === 'config.web') return asTyped(webSchema(), path, hints);
    if (path === 'config.targets.*') return target();
    if (/^job\b.*\.agent$/.test(path))
      return asTyped(z.union([fields.oneOf(AGENT_NAMES), fields.section({ command: fields.text })]), path, hints);
    throw new Error(`${path} takes anything. Say what may be typed there, in ${import.meta.url}.`);
  },
};

/** A kind's key holds one value or a block. Its options may stand in that block or beside it, by any of their names. */
function target(): JsonSchema {
  const beside: Record<string, JsonSchema> = {};
  const kinds = Object.entries<TargetKind<object>>(TARGET_KINDS).map(([name, kind]): [string, JsonSchema] => {
    const { properties: options = {} } = asTyped(kind.block(), `target.${name}`, hints);
    for (const [other, usual] of Object.entries(kind.spellings ?? {}))
      options[other] = { description: `The same as ${usual}.` };
    for (const option of Object.keys(options)) beside[option] = { description: hints.help('target.option') };
    const type = ['object', 'array', 'string', 'number', 'null'];
    return [name, { description: hints.help(`target.${name}`), ...block(options), type }];
  });
  return { ...block({ ...beside, ...Object.fromEntries(kinds) }), minProperties: 1 };
}

function jobFile(): JsonSchema {
  const jobs = { type: 'object', additionalProperties: asTyped(typedJobSchema(), 'job', hints) };
  return block({ jobs: { description: hints.help('jobs'), ...orEmpty(jobs) } }, ['jobs']);
}

const titled = (title: string, schema: JsonSchema): JsonSchema => ({ $schema: DRAFT, title, ...schema });

/** The schemas of the files that people type, by their names in schemas/. */
export const TYPED_FILES = {
  config: () => titled("agent-cpr's config.yaml", orEmpty(asTyped(fileSchema, 'config', hints))),
  jobs: () => titled('A job file for cpr cron apply', jobFile()),
  ops: () => titled("The ops crew's ops.yaml", orEmpty(asTyped(opsSchema, 'ops', hints))),
  gate: () => titled("A gate's gates/NAME.yaml", asTyped(gateSchema, 'gate', hints)),
} satisfies Record<string, () => JsonSchema>;
