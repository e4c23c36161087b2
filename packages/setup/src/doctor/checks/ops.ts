import { failed, listed, ok, skipped, warning, type Check, type Verdict } from '../verdict.ts';

export const opsCheck: Check = ({ ops }, say) => {
  if (!ops) return skipped('No ops crew is set up on this host.');
  const { faults, missing = [], gates } = ops;
  const names = (some: readonly string[]): string => listed(some.map((name) => say.name(name)));
  // The fault's own words can quote a key, and the doctor's may be made public.
  const troubles: Verdict[] = faults.map(({ file, line }) =>
    failed(`${say.path(file)} does not load${line ? `, for a fault in line ${line}` : ''}.`, say.edit(file, line)),
  );
  if (missing.length > 0)
    troubles.push(warning(`The mesh lacks these identities of the crew: ${names(missing)}.`, say.cpr('ops install')));
  for (const { name, answers } of gates) {
    const gate = say.name(name);
    if (answers.failure) troubles.push(skipped(`The gate ${gate} cannot be asked with this login and server.`));
    else if (!answers.value)
      troubles.push(
        failed(`The gate ${gate} does not answer, so it publishes nothing.`, say.cpr(`serve gate ${gate}`)),
      );
  }
  if (troubles.length > 0) return troubles;
  const seen = [
    "The ops crew's settings load.",
    ...(ops.missing ? ['Its identities exist.'] : []),
    ...(gates.length > 0 ? [`These gates answer: ${names(gates.map(({ name }) => name))}.`] : []),
  ];
  return ok(seen.join(' '));
};
