import type { Found } from '../../core/types.ts';
import type { Claim, Pod } from '../objects.ts';
import { isPastGrace, type Policy } from './policy.ts';
import { label } from './subjects.ts';

export function judgeClaims(claims: readonly Claim[], pods: readonly Pod[], policy: Policy): Found[] {
  // Many storage classes bind a claim only at its first use, so an unused one may be Pending for good.
  const used = new Set(
    pods.flatMap(({ metadata, spec }) =>
      spec.volumes.map((volume) => `${metadata.namespace}/${volume.persistentVolumeClaim?.claimName ?? ''}`),
    ),
  );
  return claims.flatMap(({ metadata, status }): Found[] => {
    const subject = label({ kind: 'PersistentVolumeClaim', ...metadata });
    if (status.phase === 'Lost')
      return [{ rule: 'claim-lost', subject, severity: 'critical', message: 'Its volume is gone.' }];
    const isAwaited = status.phase === 'Pending' && used.has(`${metadata.namespace}/${metadata.name}`);
    if (!isAwaited || !isPastGrace(metadata.creationTimestamp, policy)) return [];
    return [{ rule: 'claim-pending', subject, severity: 'warning', message: 'A pod needs it, and it has no volume.' }];
  });
}
