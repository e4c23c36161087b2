import type * as z from 'zod';
import { code } from './markdown.ts';

type Schema = z.core.JSONSchema.JSONSchema;

const isSchema = (value: unknown): value is Schema => typeof value === 'object' && value !== null;

export function typeOf(schema: Schema): string {
  if (schema.title) return `[${schema.title}](#a-${schema.title})`;
  const values = schema.const === undefined ? schema.enum : [schema.const];
  if (values) return values.map((value) => code(String(value))).join(', ');
  if (schema.anyOf) return schema.anyOf.map(typeOf).join(' or ');
  if (isSchema(schema.items)) return `list of ${typeOf(schema.items)}`;
  if (!schema.properties && isSchema(schema.additionalProperties))
    return `map of ${typeOf(schema.additionalProperties)}`;
  if (schema.maximum === Number.MAX_SAFE_INTEGER) return 'integer';
  if (schema.minimum !== undefined && schema.maximum !== undefined) return `${schema.minimum} to ${schema.maximum}`;
  return [schema.type ?? 'any'].flat().join(' or ');
}

interface Field {
  path: string;
  schema: Schema;
  isRequired: boolean;
}

/** Every field at every depth, with paths such as `servers[].name`. */
export function fieldsOf(schema: Schema, prefix: string = ''): Field[] {
  if (schema.title) return [];
  if (schema.anyOf) return schema.anyOf.flatMap((choice) => fieldsOf(choice, prefix));
  if (isSchema(schema.items)) return fieldsOf(schema.items, `${prefix}[]`);
  return Object.entries(schema.properties ?? {}).flatMap(([name, field]) => {
    if (!isSchema(field)) return [];
    const path = prefix ? `${prefix}.${name}` : name;
    return [{ path, schema: field, isRequired: schema.required?.includes(name) ?? false }, ...fieldsOf(field, path)];
  });
}
