import fc from 'fast-check';
import * as z from 'zod';
import { hostileBytes, hostileJson, hostileNumber, hostileText, mutated } from '../support/generated.ts';

type Shape = z.core.JSONSchema.JSONSchema;
/** Values that mean something to the service, by the name of their field. They lead past "not found". With none, it is left out. */
export type Known = Record<string, unknown[]>;

const TIMES = ['0000-01-01T00:00:00Z', '1970-01-01T00:00:00Z', '2030-01-01T00:00:00Z', '9999-12-31T23:59:59.999Z'];

/** Values that nearly always fit a JSON schema, and lean towards its bounds. */
export function fitting(shape: Shape, known: Known = {}, field = ''): fc.Arbitrary<unknown> {
  if (Object.hasOwn(known, field) && known[field].length === 0) return fc.constant(undefined);
  const any = byType(shape, known, field);
  return Object.hasOwn(known, field) ? fc.oneof({ weight: 5, arbitrary: fc.constantFrom(...known[field]) }, any) : any;
}

function byType(shape: Shape, known: Known, field: string): fc.Arbitrary<unknown> {
  const choices = shape.anyOf ?? shape.oneOf ?? (Array.isArray(shape.type) && shape.type.map((type) => ({ type })));
  if (choices) return fc.oneof(...choices.map((choice) => fitting(choice, known, field)));
  if (shape.enum || 'const' in shape) return fc.constantFrom(...(shape.enum ?? [shape.const]));
  switch (shape.type) {
    case 'null':
      return fc.constant(null);
    case 'boolean':
      return fc.boolean();
    case 'string':
      return textFitting(shape);
    case 'integer':
    case 'number': {
      const { minimum = shape.exclusiveMinimum === 0 ? 1e-300 : -1e308, maximum = 1e308 } = shape;
      const whole = (n: number) => (shape.type === 'integer' ? Math.ceil(n) : n);
      return fc.oneof(fc.nat(3), hostileNumber).map((n) => whole(Math.min(Math.max(n, minimum), maximum)));
    }
    case 'array':
      return fc.array(fitting(shape.items ?? {}, known), { minLength: shape.minItems, maxLength: shape.minItems ?? 2 });
    case 'object': {
      if (!shape.properties) {
        const entry = fc.tuple(
          textFitting(shape.propertyNames ?? {}),
          fitting(shape.additionalProperties ?? {}, known),
        );
        return fc.array(entry, { maxLength: 2 }).map(Object.fromEntries);
      }
      const fields = Object.entries<Shape>(shape.properties).map(([name, one]) => [name, fitting(one, known, name)]);
      return fc.record(Object.fromEntries(fields), { requiredKeys: shape.required ?? [], noNullPrototype: true });
    }
    default:
      return hostileJson;
  }
}

function textFitting({ format, pattern = '', minLength = 0, maxLength }: Shape) {
  if (format === 'date-time') return fc.constantFrom(...TIMES);
  const form = new RegExp(pattern, pattern.includes('\\p{') ? 'u' : '');
  const fit = (text: string) => (form.test(text) && text.length >= minLength ? text.slice(0, maxLength) : 'a');
  return fc.oneof(fc.constantFrom('a', 'constructor', '__proto__', 'a'.repeat(maxLength ?? 64)), hostileText).map(fit);
}

export const shapeOf = (schema: z.ZodType) => z.toJSONSchema(schema, { io: 'input', unrepresentable: 'any' });

/** Values that fit a JSON schema, and others that are an edit or two away. */
export const near = (shape: Shape, known?: Known) =>
  fc.oneof({ weight: 2, arbitrary: fitting(shape, known) }, fitting(shape, known).chain(mutated));

/** Those as messages, among bytes that are nothing like them. */
export const messagesFor = (schema: z.ZodType, known?: Known) =>
  fc.oneof(
    { weight: 6, arbitrary: near(shapeOf(schema), known).map((value) => Buffer.from(JSON.stringify(value))) },
    hostileBytes,
  );
