/** One form for all that is promised, whether a type, a message, a file or a command line, so that one rule compares them. */
export interface Shape {
  /** What it may be: a kind such as `string`, a value as JSON, or a /pattern/. */
  types: string[];
  isOptional?: boolean;
  /** Bounds by their names in JSON Schema, and `default`. Each is JSON. */
  limits?: Record<string, string>;
  /**
   * Fields by name. Besides: `[]` for a list's items, `{}` for a map's values, `<1>` for a type's argument, `(1)` for a
   * function's, `returns`, and `when KEY=VALUE` for one of several kinds of object.
   */
  children?: Record<string, Shape>;
}

export const leaf = (...types: string[]): Shape => ({ types });
export const literal = (value: unknown): string => JSON.stringify(value);
export const isLiteral = (type: string): boolean => /^(["\d-]|true$|false$)/.test(type);
export const optional = (shape: Shape): Shape => ({ ...shape, isOptional: true });

export const childOf = ({ children = {} }: Shape, key: string): Shape | undefined =>
  Object.hasOwn(children, key) ? children[key] : undefined;

/** Things that stand side by side, such as commands. A new one demands nothing of anybody. */
export const catalog = (entries: [string, Shape][]): Shape => ({
  types: ['catalog'],
  children: Object.fromEntries(entries),
});

/** The shape of a value that has any of these. */
export function union(members: Shape[]): Shape {
  const [first] = members;
  if (first && members.length === 1) return first;
  const objects = members.filter(({ types }) => types.includes('object'));
  const tag = objects.length > 1 ? tagOf(objects) : undefined;
  const parts = tag === undefined ? members : members.map((member) => underTag(member, tag));
  const types = new Set(members.flatMap((member) => member.types));
  if (types.has('true') && types.has('false')) types.add('boolean');
  if (types.has('boolean')) for (const value of ['true', 'false']) types.delete(value);
  const keys = new Set(parts.flatMap(({ children = {} }) => Object.keys(children)));
  const merged = [...keys].map((key): [string, Shape] => {
    const found = parts.flatMap((part) => childOf(part, key) ?? []);
    const isOptional = found.some((one) => one.isOptional) || (isField(key) && found.length < objects.length);
    return [key, { ...union(found), isOptional }];
  });
  return {
    types: [...types].sort(),
    limits: Object.fromEntries(members.flatMap(({ limits = {} }) => Object.entries(limits))),
    children: Object.fromEntries(merged),
  };
}

/** Whether a child is one that can be left out or demanded. */
export function isField(key: string): boolean {
  return !/^(\[\]|\{\}|<\d+>|returns|when .*)$/.test(key);
}

/** The field whose value tells these objects apart. */
function tagOf(objects: Shape[]): string | undefined {
  return Object.keys(objects[0]?.children ?? {}).find((key) => {
    const values = objects.flatMap((object) => {
      const field = childOf(object, key);
      return field && !field.isOptional ? field.types : ['absent'];
    });
    return values.every(isLiteral) && new Set(values).size === values.length;
  });
}

function underTag(member: Shape, tag: string): Shape {
  const { [tag]: field, ...children } = member.children ?? {};
  if (!field) return member;
  const variants = field.types.map((value): [string, Shape] => [
    `when ${tag}=${value}`,
    { types: ['object'], children },
  ]);
  return { ...member, children: Object.fromEntries(variants) };
}
