import { join } from 'node:path';
import type { WebRecord } from '@agent-cpr/config';
import { gatewayWarnings } from '../gateway.ts';
import { PRACTICE_AGENTS, practiceGatewayLabel, runsOwnAgentToo } from './practice.ts';
import type { Shared } from './stage.ts';
import { commandWriter, jobTour, peerTour, practiceTour, realTour, webTour } from './tour.ts';

export interface Readiness {
  servers: string[];
  agents: string[];
  practice: boolean;
  /** The address of the page, if it runs. */
  web?: string;
  /** The same for people, with what to try next. The first starts with "ready". */
  lines: string[];
}

export async function readinessOf(shared: Shared, program: string, page: WebRecord | undefined): Promise<Readiness> {
  const { config, flags, venue, services: names, isPractice, children } = shared;
  const { servers } = venue;
  const closing = `Logs are in ${join(config.paths.stateDir, 'up')}. Ctrl-C stops what was started here.`;
  const cpr = await commandWriter(program, flags, servers);
  const jobs = names.includes('orchestrator') && names.includes('worker') ? jobTour(cpr) : [];
  if (!names.includes('cpr')) {
    const parts = names
      .map((name) => (name === 'nats' ? 'a NATS server' : `the ${name === 'web' ? 'web page' : name}`))
      .join(', ');
    return {
      servers,
      agents: [],
      practice: false,
      web: page?.url,
      lines: [`ready: ${parts} at ${servers.join()}`, ...webTour(page), ...jobs, closing],
    };
  }
  const guests = venue.mesh?.guest ? ['Clients without a key are admitted as guests, on the plain subject.'] : [];
  const tour = isPractice
    ? practiceTour(cpr, children.pidOf(practiceGatewayLabel('rune')), flags.practice === true)
    : realTour(cpr, config);
  const agents = isPractice ? [...PRACTICE_AGENTS] : [config.name];
  const own = isPractice && runsOwnAgentToo(shared) ? [config.name] : [];
  const lacking = own.length > 0 || !isPractice ? gatewayWarnings(config) : [];
  const peers = isPractice && names.includes('orchestrator') && names.includes('bridge') ? peerTour(cpr) : [];
  const heading = `ready: ${[agents.join(' and ') + (isPractice ? ' (practice)' : ''), ...own].join(', and ')} at ${servers.join(', ')}`;
  return {
    servers,
    agents: [...agents, ...own],
    practice: isPractice,
    web: page?.url,
    lines: [heading, ...webTour(page), '', ...tour, ...jobs, ...peers, '', ...lacking, ...guests, closing],
  };
}
