import type { Config } from '@agent-cpr/config';
import { MeshError } from '@agent-cpr/protocol';
import { isUrl, type RemotePeers } from './types.ts';

/** It opens its own short connections to the mesh, as `callerSettings(config)`, and needs no closing. */
export function remotePeers(config: Config): RemotePeers {
  const unknown = (): Promise<never> =>
    Promise.reject(new MeshError('not_found', `${config.name} has no remote peers.`));
  return {
    list: () => Promise.resolve({ peers: [], problems: [] }),
    has: (peer) => Promise.resolve(isUrl(peer)),
    discover: unknown,
    call: unknown,
    task: unknown,
    cancel: unknown,
  };
}
