import { failed, ok, warning, type Check } from '../verdict.ts';

export const adoptionCheck: Check = ({ isAdoptionUnfinished, doubleRuns = [] }, say) => {
  if (isAdoptionUnfinished)
    return failed(
      'A move by `cpr adopt` is unfinished, so some jobs may run nowhere. Finish or undo it.',
      say.cpr('adopt'),
    );
  if (doubleRuns.length > 0)
    return warning(
      `Adopted jobs that were resumed in Hermes run on both sides: ${doubleRuns.length}.`,
      say.cpr('adopt'),
    );
  return ok('No move by `cpr adopt` is unfinished.');
};
