import { join } from 'node:path';
import { format } from 'prettier';
import { ROOT } from '../bundles.ts';
import type { Contract } from './review.ts';
import type { Direction } from './shapes/breaks.ts';
import { shapeOfSchema, type JsonSchema } from './shapes/json-schema.ts';
import type { Shape } from './shapes/shape.ts';
import { shapeFromYaml, shapeToYaml } from './shapes/yaml.ts';
import { commandLines } from './surfaces/command-lines.ts';
import { mcpTools } from './surfaces/mcp-tools.ts';
import { MESSAGE_FILES, shapeOfMessages } from './surfaces/messages.ts';
import { exitStatuses, metrics, subjects } from './surfaces/names.ts';
import { TYPED_FILES } from './surfaces/typed-files.ts';

function schemas(
  files: Record<string, () => JsonSchema>,
  direction: Direction,
  read: (schema: JsonSchema) => Shape,
): Contract[] {
  return Object.entries(files).map(([name, generate]) => ({
    file: `schemas/${name}.json`,
    direction,
    generate: () => format(JSON.stringify(generate()), { parser: 'json', printWidth: 160 }),
    read: (text) => read(JSON.parse(text) as JsonSchema),
  }));
}

export function listing(name: string, direction: Direction, find: () => Shape | Promise<Shape>): Contract {
  return {
    file: `contracts/${name}.yaml`,
    direction,
    generate: async () => shapeToYaml(await find(), 'Written by `npm run promises`. docs/stability.md explains it.'),
    read: shapeFromYaml,
  };
}

const typesOf = (file: string) => async (): Promise<Shape> =>
  (await import('./shapes/typescript.ts')).shapeOfModule(join(ROOT, file));

export const QUICK_CONTRACTS: Contract[] = [
  ...schemas(TYPED_FILES, 'take', shapeOfSchema),
  ...schemas(MESSAGE_FILES, 'give', shapeOfMessages),
  listing('commands', 'take', commandLines),
  listing('exit-statuses', 'give', exitStatuses),
  listing('subjects', 'give', subjects),
  listing('metrics', 'give', metrics),
  listing('mcp-tools', 'give', mcpTools),
];

export const LIBRARY: Contract = listing('library', 'give', typesOf('packages/client/src/library.ts'));

/** These need the compiler. */
export const SLOW_CONTRACTS: Contract[] = [
  LIBRARY,
  listing('replies', 'give', typesOf('scripts/promises/surfaces/replies.ts')),
];
