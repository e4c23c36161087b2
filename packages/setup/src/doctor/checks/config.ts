import { failed, ok, type Check } from '../verdict.ts';

/** The parts of a fault that are the parser's own words. Its keys are the user's, and may be a host or a secret. */
const KINDS: [RegExp, string][] = [
  [/.* is not a known key\. Did you mean (\w+)\?$/, 'a key is not known. Did you mean $1?'],
  [/.* is not a known key\..*/, 'a key is not known.'],
  [/^(\$\{\w+\} is not set\.).*/, '$1 Add it to the .env file beside the config.'],
  [/.* is given twice\..*/, 'a key is given twice.'],
  [/.* (must (?:be|not) .*)/, 'a value $1'],
];

export const configCheck: Check = ({ config, configError }, say) => {
  const file = config.paths.configFile;
  if (configError === undefined)
    return ok(config.hasFile ? `${say.path(file)} is valid.` : `There is no ${say.path(file)}, so defaults apply.`);
  const faults = configError.split('\n').flatMap((line) => {
    const [, number, text = ''] = (line.startsWith(file) && /^:(\d+): (.*)/.exec(line.slice(file.length))) || [];
    if (!number) return [];
    const kind = KINDS.find(([pattern]) => pattern.test(text));
    const what = kind ? text.replace(...kind) : `it cannot be used. \`${say.cpr('fleet')}\` says why.`;
    return failed(`${say.path(file)}, line ${number}: ${what}`, say.edit(file, Number(number)));
  });
  if (faults.length > 0) return faults;
  const message = `${say.path(file)}, its .env file, a flag or a NATS_ variable cannot be used. The fix says which.`;
  return failed(message, say.cpr('fleet'));
};
