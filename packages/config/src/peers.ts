import { nameSchema, PEERS_MAX } from '@agent-cpr/protocol';
import type * as z from 'zod';
import { duration, named, section, text } from './fields.ts';

const peer = section({
  /** How long it may be silent, where that differs from watch.grace. */
  grace: duration(100).optional(),
  ssh: text.optional(),
});

export const peersSchema = named(nameSchema, peer).refine(
  (peers) => Object.keys(peers).length <= PEERS_MAX,
  `may name up to ${PEERS_MAX} agents`,
);

export type PeerSettings = z.output<typeof peer>;
