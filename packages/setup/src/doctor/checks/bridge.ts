import { jobUnitName } from '../../install/manager.ts';
import { failed, ok, skipped, warning, type Check } from '../verdict.ts';

export const bridgeCheck: Check = ({ bridge, units, config }, say) => {
  if (!bridge) return skipped('The bridge cannot be checked without a sound config.');
  const { isNeeded, fault, peer, missingPrivate = [] } = bridge;
  const unit = jobUnitName('bridge');
  const isInstalled = units.value?.some(({ name, owner }) => name === unit && owner === 'cpr') ?? false;
  const name = say.name(config.name);
  // An owner who never wrote the block may not want peers at all.
  const trouble = config.namesBridge ? failed : warning;

  // The fault's own words can quote a key, and the doctor's may be made public.
  if (fault !== undefined) {
    const line = /:(\d+): /.exec(fault)?.[1];
    const place = line ? `line ${line} of the config` : 'its settings';
    return trouble(`The bridge cannot start, for a fault in ${place}. This command names it.`, say.cpr('serve bridge'));
  }
  if (missingPrivate.length > 0 && peer.value?.state === 'up' && peer.value.problem === undefined)
    return warning(
      `No file or folder is at entry ${missingPrivate.join(', ')} of bridge.private, so that protects nothing.`,
      'Correct its path in the config.',
    );
  if (peer.value?.state === 'up') {
    const { problem, warning: amiss, backend = '' } = peer.value;
    if (problem === undefined && amiss !== undefined)
      return warning(`The bridge of ${name} takes messages. ${say.text(amiss)}`, say.cpr('conversations'));
    if (problem === undefined)
      return ok(`The bridge of ${name} takes messages, with the backend ${say.name(backend)}.`);
    return trouble(
      `The bridge of ${name} runs, but messages wait. ${say.text(problem)}`,
      'Mend that. The messages that wait are then taken.',
    );
  }
  if (!isNeeded) return skipped('No bridge is set up on this host.');
  if (peer.failure) return skipped('The bridge cannot be checked without an orchestrator that answers.');
  return (isInstalled ? failed : trouble)(
    `The bridge of ${name} is not running, so messages from peers wait.`,
    isInstalled ? `systemctl --user restart ${unit}` : say.cpr('serve bridge'),
  );
};
