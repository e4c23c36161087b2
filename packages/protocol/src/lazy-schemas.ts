import type * as z from 'zod';

export interface SchemaBuilders {
  params: () => z.ZodObject;
  result: () => z.ZodType;
}

type Built<Row extends SchemaBuilders> = Omit<Row, keyof SchemaBuilders> & {
  readonly params: ReturnType<Row['params']>;
  readonly result: ReturnType<Row['result']>;
};

/** A table whose schemas are each built once, when first read. Most processes use one or two rows. */
export function withLazySchemas<Table extends Record<string, SchemaBuilders>>(
  table: Table,
): { readonly [Name in keyof Table]: Built<Table[Name]> } {
  const rows = Object.entries(table).map(([name, row]) => {
    let params: z.ZodObject | undefined;
    let result: z.ZodType | undefined;
    const built = {
      ...row,
      get params() {
        return (params ??= row.params());
      },
      get result() {
        return (result ??= row.result());
      },
    };
    return [name, built];
  });
  return Object.fromEntries(rows) as { [Name in keyof Table]: Built<Table[Name]> };
}
