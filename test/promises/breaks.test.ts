import { Command } from 'commander';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import * as z from 'zod';
import { breaksBetween } from '../../scripts/promises/shapes/breaks.ts';
import { shapeOfSchema, type JsonSchema } from '../../scripts/promises/shapes/json-schema.ts';
import { catalog } from '../../scripts/promises/shapes/shape.ts';
import { shapeFromYaml, shapeToYaml } from '../../scripts/promises/shapes/yaml.ts';
import { commandsOf } from '../../scripts/promises/surfaces/command-lines.ts';

const shapeOf = (schema: z.ZodType) =>
  shapeOfSchema(z.toJSONSchema(schema, { io: 'input', target: 'draft-7' }) as JsonSchema);
const [text, number] = [z.string(), z.number()];
const one = (field: z.ZodType) => z.object({ a: field });
const op = (name: string, more = {}) => z.object({ op: z.literal(name), ...more });

test.for<[string, z.ZodType, z.ZodType, string]>([
  ['nothing', one(text), one(text), ''],
  ['a new optional field', one(text), one(text).extend({ b: text.optional() }), ''],
  ['a new required field', one(text), one(text).extend({ b: text }), 'take share'],
  ['a removed field', one(text.optional()), z.object({}), 'take give share'],
  ['a field made required', one(text.optional()), one(text), 'take share'],
  ['a field made optional', one(text), one(text.optional()), 'give share'],
  ['another type', one(text), one(number), 'take give share'],
  ['null as well', one(text), one(text.nullable()), 'give share'],
  ['null no longer', one(text.nullable()), one(text), 'take share'],
  ['whole numbers only', one(number), one(z.int()), 'take share'],
  ['a new word', one(z.enum(['x'])), one(z.enum(['x', 'y'])), 'share'],
  ['a removed word', one(z.enum(['x', 'y'])), one(z.enum(['x'])), 'take give share'],
  ['a lower maximum', one(text.max(9)), one(text.max(5)), 'take share'],
  ['a higher maximum', one(text.max(5)), one(text.max(9)), 'share'],
  ['a new minimum', one(number), one(number.min(0)), 'take share'],
  ['a new pattern', one(text), one(text.regex(/^x/)), 'take share'],
  ['another default', one(number.default(1)), one(number.default(2)), 'take share'],
  ['unknown fields refused', one(text), one(text).strict(), 'take share'],
  ["another type in a map's lists", z.record(text, z.array(text)), z.record(text, z.array(number)), 'take give share'],
  ['a removed variant', z.union([op('x'), op('y'), op('z')]), z.union([op('x'), op('y')]), 'take give share'],
  ['a demand in one variant', z.union([op('x'), op('y')]), z.union([op('x'), op('y', { b: text })]), 'take share'],
])('%s', ([, before, after, broken]) => {
  const directions = (['take', 'give', 'share'] as const).filter(
    (direction) => breaksBetween(shapeOf(before), shapeOf(after), direction).length > 0,
  );
  expect(directions.join(' ')).toBe(broken);
});

test.for<[string, (command: Command) => unknown, string[]]>([
  ['additions', (go) => go.argument('[to]').argument('[more]').option('-f, --fast').option('--new <n>'), []],
  ['a lost short flag', (go) => go.argument('[to]').option('--fast'), ['go > -f: was removed']],
  ['a needed argument', (go) => go.argument('<to>').option('-f, --fast'), ['go > argument 1: is now required']],
  [
    'a switch that takes a value',
    (go) => go.argument('[to]').option('-f, --fast <how>'),
    ['go > --fast: can no longer be switch', 'go > -f: can no longer be switch'],
  ],
  [
    'a needed flag',
    (go) => go.argument('[to]').option('-f, --fast').requiredOption('--why <text>'),
    ['go > --why: is new, and required'],
  ],
])('a command line with %s', ([, define, breaks]) => {
  const later = new Command();
  define(later);
  const [before, after] = [new Command().argument('[to]').option('-f, --fast'), later].map((go) =>
    catalog(commandsOf(go, 'go')),
  );
  expect(breaksBetween(before, after, 'take')).toEqual(breaks);
});

const { schema: schemas } = fc.letrec<{ schema: z.ZodType }>((tie) => ({
  schema: fc.oneof(
    { maxDepth: 4 },
    fc.constantFrom<z.ZodType>(
      text,
      text.max(5),
      number.min(0),
      z.boolean(),
      z.enum(['x', 'y: z']),
      z.literal(3),
      z.unknown(),
    ),
    tie('schema').map((item) => z.array(item)),
    tie('schema').map((value) => value.nullable()),
    tie('schema').map((field) => z.object({ first: field, again: field.optional(), constructor: field })),
  ),
}));

test('any shape comes back from its file as it was', () => {
  fc.assert(
    fc.property(schemas, (schema) => {
      const shape = shapeOf(schema);
      const read = shapeFromYaml(shapeToYaml(shape, 'A test'));
      expect([...breaksBetween(shape, read, 'share'), ...breaksBetween(read, shape, 'share')]).toEqual([]);
    }),
  );
});
