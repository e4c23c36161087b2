import { isRecord } from '@agent-cpr/protocol';
import { leaf, literal, union, type Shape } from './shape.ts';

/** The part of draft 7 that the generators write. */
export interface JsonSchema {
  [keyword: string]: unknown;
  $ref?: string;
  definitions?: Record<string, JsonSchema>;
  type?: string | string[];
  enum?: unknown[];
  pattern?: string;
  anyOf?: JsonSchema[];
  oneOf?: JsonSchema[];
  items?: JsonSchema;
  properties?: Record<string, JsonSchema>;
  propertyNames?: JsonSchema;
  additionalProperties?: JsonSchema | boolean;
  required?: string[];
  then?: JsonSchema;
}

export const DRAFT = 'http://json-schema.org/draft-07/schema#';

const LIMITS = [
  ...['minimum', 'exclusiveMinimum', 'minLength', 'minItems', 'minProperties'],
  ...['maximum', 'exclusiveMaximum', 'maxLength', 'maxItems', 'maxProperties', 'default'],
];

export function shapeOfSchema(schema: JsonSchema, root: JsonSchema = schema): Shape {
  if (schema.$ref !== undefined) {
    const target = root.definitions?.[schema.$ref.replace('#/definitions/', '')];
    if (!target) throw new Error(`The schema has no ${schema.$ref}.`);
    return shapeOfSchema(target, root);
  }
  if (schema.allOf) throw new Error('A schema with allOf cannot be compared. Use extend() in place of and().');
  const choices = schema.anyOf ?? schema.oneOf;
  const shape = choices
    ? union(choices.map((choice) => shapeOfSchema(choice, root)))
    : { types: typesOf(schema), children: childrenOf(schema, root) };
  const limits = LIMITS.filter((name) => name in schema && Math.abs(Number(schema[name])) !== Number.MAX_SAFE_INTEGER);
  return {
    ...shape,
    limits: {
      ...shape.limits,
      ...Object.fromEntries(limits.map((name) => [name, literal(schema[name])])),
      ...(schema.additionalProperties === false && { closed: 'true' }),
    },
  };
}

function typesOf({ type = 'any', pattern, ...schema }: JsonSchema): string[] {
  const values = 'const' in schema ? [schema.const] : schema.enum;
  return values?.map(literal) ?? [type].flat().map((kind) => (kind === 'string' && pattern ? `/${pattern}/` : kind));
}

function childrenOf(schema: JsonSchema, root: JsonSchema): Record<string, Shape> {
  const required = schema.required ?? schema.then?.required ?? [];
  const children: Record<string, Shape> = {};
  for (const [name, field] of Object.entries(schema.properties ?? {}))
    children[name] = { ...shapeOfSchema(field, root), isOptional: !required.includes(name) };
  if (isRecord(schema.additionalProperties)) children['{}'] = shapeOfSchema(schema.additionalProperties, root);
  if ([schema.type].flat().includes('array'))
    children['[]'] = schema.items ? shapeOfSchema(schema.items, root) : leaf('any');
  return children;
}
