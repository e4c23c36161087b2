import { DURATION_RULE, NAME_RULE } from '@agent-cpr/protocol';
import * as z from 'zod';
import type { JsonSchema } from '../shapes/json-schema.ts';

// A loader gets each scalar as text, and its field decides what that means. zod's own converter would call them all
// strings, and know no shorthand. So this follows the blocks, and asks each field what it takes.

/** A key or a word in another letter case or spelling is right too, and is let pass unchecked. */
const RESPELT_KEY = '[A-Z -]';
const RESPELT_WORD = '[A-Z _]';
const SCALAR = ['string', 'number', 'boolean'];
const UNITS_MS = { d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000, ms: 1 };

export const NAME_PATTERN = '^[\\w-]{1,64}$';

/** A variable may stand for any value, and an empty one may count as absent. */
const orUnknown = (pattern: string): string => `${pattern}|\\$\\{|^$`;
const DURATION = orUnknown('^\\s*\\d+(\\.\\d+)? ?([mM]?[sS]|[mMhHdD])\\s*$');

export interface Hints {
  /** For a field that takes anything, and checks it in code. */
  opaque(path: string): JsonSchema;
  help(path: string): string | undefined;
}

/** What a person may type where a loader has this schema. `path` is dotted, with * for a name of the user's. */
export function asTyped(outer: z.ZodType, path: string, hints: Hints): JsonSchema {
  const core = coreOf(outer);
  if (core instanceof z.ZodUnknown) return hints.opaque(path);
  if (core instanceof z.ZodUnion) {
    const anyOf = core.options.map((option) => asTyped(option as z.ZodType, path, hints));
    return { anyOf };
  }
  if (core instanceof z.ZodArray) return listOf(outer, asTyped(core.element as z.ZodType, path, hints));
  if (core instanceof z.ZodObject) return withShorthands(outer, blockOf(core.shape, path, hints));
  if (!(core instanceof z.ZodRecord)) return scalarOf(outer);
  const value = asTyped(core.valueType as z.ZodType, `${path}.*`, hints);
  const additionalProperties = takes(outer, { name: null }) ? orEmpty(value) : value;
  return withShorthands(outer, { type: 'object', additionalProperties });
}

export function block(properties: Record<string, JsonSchema>, required: string[] = []): JsonSchema {
  return {
    type: 'object',
    properties,
    patternProperties: { [RESPELT_KEY]: true },
    additionalProperties: false,
    ...(required.length > 0 && { if: { propertyNames: { not: { pattern: RESPELT_KEY } } }, then: { required } }),
  };
}

export function orEmpty(schema: JsonSchema): JsonSchema {
  if (schema.anyOf) return { ...schema, anyOf: [...schema.anyOf, { type: 'null' }] };
  return { ...schema, type: [...new Set([schema.type ?? [], 'null'].flat())] };
}

const takes = (schema: z.ZodType, value: unknown): boolean => schema.safeParse(value).success;

/** Below the wrappers, preprocessors and transforms. */
function coreOf(schema: z.core.$ZodType): z.core.$ZodType {
  if (schema instanceof z.ZodPipe) {
    const isPassedOn = schema.in instanceof z.ZodTransform || schema.out instanceof z.ZodLazy;
    return coreOf(isPassedOn ? schema.out : schema.in);
  }
  const isWrapper = [z.ZodOptional, z.ZodDefault, z.ZodPrefault, z.ZodLazy].some((kind) => schema instanceof kind);
  return isWrapper ? coreOf((schema as z.ZodOptional).unwrap()) : schema;
}

function blockOf(shape: Record<string, z.ZodType>, path: string, hints: Hints): JsonSchema {
  const required = Object.entries(shape).flatMap(([key, field]) => (takes(field, undefined) ? [] : key));
  const properties = Object.entries(shape).map(([key, field]): [string, JsonSchema] => {
    const typed = asTyped(field, `${path}.${key}`, hints);
    const description = hints.help(`${path}.${key}`);
    return [
      key,
      { description, ...(required.includes(key) ? typed : orEmpty(typed)), default: defaultOf(field, typed) },
    ];
  });
  return block(Object.fromEntries(properties), required);
}

function defaultOf(field: z.ZodType, { pattern }: JsonSchema): unknown {
  const value: unknown = field instanceof z.ZodDefault ? field.parse(undefined) : undefined;
  if (typeof value === 'object') return Array.isArray(value) && value.length > 0 ? value : undefined;
  if (typeof value !== 'number' || pattern !== DURATION) return value;
  const [unit, ms] = Object.entries(UNITS_MS).find(([, size]) => value % size === 0) ?? ['ms', 1];
  return `${value / ms}${unit}`;
}

function withShorthands(outer: z.ZodType, whole: JsonSchema): JsonSchema {
  const issues = outer.safeParse('name').error?.issues ?? [];
  const takesScalar = !issues.some(({ code, path }) => code === 'invalid_type' && path.length === 0);
  const type = ['object', ...(takesScalar ? SCALAR : []), ...(takes(outer, ['NAME=value']) ? ['array'] : [])];
  return type.length > 1 ? { ...whole, type } : whole;
}

function listOf(outer: z.ZodType, items: JsonSchema): JsonSchema {
  if (outer instanceof z.ZodArray) return { type: 'array', items };
  if (!items.anyOf && !items.pattern) return { type: ['array', ...SCALAR], items };
  return { anyOf: [{ type: 'array', items }, items, { type: 'string', pattern: ',' }] };
}

/** A field states its rule when it is given what no rule admits. One with a rule of its own is left as any scalar. */
function scalarOf(field: z.ZodType): JsonSchema {
  const rules = [{}, '?!'].flatMap((wrong) => field.safeParse(wrong).error?.issues ?? []);
  const said = rules.map(({ message }) => message).join('\n');
  const words = /must be one of (.+)/.exec(said)?.[1]?.split(', ');
  if (words) return { anyOf: [{ enum: words }, { type: 'string', pattern: orUnknown(RESPELT_WORD) }] };
  const [, least, most] = /whole number from (\d+) to (\d+)/.exec(said) ?? [];
  if (least) {
    const pattern = orUnknown(takes(field, `${least}%`) ? '^\\s*\\d+\\s*%?$' : '^\\s*\\d+\\s*$');
    return { type: ['integer', 'string'], minimum: Number(least), maximum: Number(most), pattern };
  }
  if (field.safeParse('off').data === false)
    return {
      type: ['boolean', 'integer', 'string'],
      pattern: orUnknown('^(true|false|yes|no|on|off|y|n|1|0|enabled|disabled)$|[A-Z]'),
    };
  if (said.includes(DURATION_RULE))
    return { type: 'string', pattern: takes(field, '2 hours') ? orUnknown('[a-zA-Z][\\s,]*$') : DURATION };
  if (/must be a URL/.test(said)) return { type: 'string', pattern: orUnknown('^[a-zA-Z]+://') };
  if (said.includes(`must be a name: ${NAME_RULE}`)) return { type: SCALAR, pattern: orUnknown(NAME_PATTERN) };
  return { type: SCALAR };
}
