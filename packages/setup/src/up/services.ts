import { likelyMeant, MeshError } from '@agent-cpr/protocol';
import { startBridges } from './bridge.ts';
import type { Child } from './children.ts';
import { startDaemon } from './daemon.ts';
import { startGates } from './gates.ts';
import { startJobService } from './jobs.ts';
import { runsOwnAgentToo, startPractice, sweepPractice } from './practice.ts';
import { startServer } from './server.ts';
import type { Service, Stage } from './stage.ts';
import { startWeb } from './web.ts';

const SERVICE_NAMES = ['nats', 'cpr', 'orchestrator', 'worker', 'bridge', 'gate', 'web'] as const;
export type ServiceName = (typeof SERVICE_NAMES)[number];

export const SERVICES: Record<ServiceName, Service> = {
  nats: { start: startServer },
  cpr: { start: startDaemons, sweep: sweepPractice },
  orchestrator: { start: (stage) => startJobService(stage, 'orchestrator') },
  worker: { start: (stage) => startJobService(stage, 'worker') },
  bridge: { start: startBridges },
  gate: { start: startGates },
  web: { start: startWeb },
};

async function startDaemons(stage: Stage): Promise<Child[]> {
  const practice = stage.isPractice ? await startPractice(stage) : [];
  return !stage.isPractice || runsOwnAgentToo(stage) ? [...practice, await startDaemon(stage)] : practice;
}

/** The services that `--only` names, in the order in which they start. */
export function chooseServices(only: string | undefined): ServiceName[] {
  if (only === undefined) return [...SERVICE_NAMES];
  const typed = only.toLowerCase().match(/[^\s,]+/g) ?? [''];
  const unknown = typed.find((name) => !Object.hasOwn(SERVICES, name));
  if (unknown === undefined) return SERVICE_NAMES.filter((name) => typed.includes(name));
  const meant = likelyMeant(unknown, SERVICE_NAMES);
  throw new MeshError('usage', `--only names ${JSON.stringify(unknown)}, which is not a service.`, {
    nextStep: `${meant ? `Did you mean ${meant}? ` : ''}The services are ${SERVICE_NAMES.join(', ')}.`,
  });
}
