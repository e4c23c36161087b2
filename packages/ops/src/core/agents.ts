import { complianceAgent } from '../compliance/agent.ts';
import { digestAgent } from '../digest/agent.ts';
import { docsAgent, docsSyncAgent, driftAgent } from '../docs/agents.ts';
import { kubescapeAgent } from '../kubernetes/agent.ts';
import type { OpsAgent } from './types.ts';

export const OPS_AGENTS: OpsAgent[] = [
  docsSyncAgent,
  complianceAgent,
  digestAgent,
  kubescapeAgent,
  driftAgent,
  docsAgent,
];
