import type { OpsAgent } from '../core/types.ts';

export const complianceAgent: OpsAgent = {
  name: 'compliance',
  summary: 'Check time zones, logging, provenance and repos.',
  schedule: '20 5 * * *',
  reports: [],
};
