import type { Config } from '@agent-cpr/config';
import type { MeshConfig } from './mesh.ts';

/** The ways to reach an agent, in the order in which the ladder tries them. */
export const ROUTES = ['nats', 'local', 'ssh', 'kubectl'] as const;
export type Via = (typeof ROUTES)[number];

export function peerOf({ peers = {} }: MeshConfig, agent: string): Config['peers'][string] {
  return (Object.hasOwn(peers, agent) ? peers[agent] : undefined) ?? {};
}

/** Without `paths` there is no local route, and without `peers` no SSH or kubectl. */
export function routesTo(settings: MeshConfig, agent: string): Via[] {
  const { ssh, kubectl } = peerOf(settings, agent);
  const exists = { nats: true, local: agent === settings.name && settings.paths, ssh, kubectl };
  return ROUTES.filter((via) => exists[via]);
}
