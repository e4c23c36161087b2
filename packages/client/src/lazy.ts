type Methods<Group> = Record<keyof Group, (...args: never[]) => Promise<unknown>>;

/** Makes methods that load their group on first use, so that a caller who only pings does not pay for its schemas. */
export function lazyMethods<Group extends Methods<Group>>(
  load: () => Promise<Group>,
): <Name extends keyof Group>(name: Name) => Group[Name] {
  let loading: Promise<Group> | undefined;
  return <Name extends keyof Group>(name: Name): Group[Name] =>
    (async (...args: never[]) => (await (loading ??= load()))[name](...args)) as Group[Name];
}
