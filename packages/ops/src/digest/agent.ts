import type { OpsAgent } from '../core/types.ts';

export const digestAgent: OpsAgent = {
  name: 'digest',
  summary: 'Gather what needs attention into one report.',
  schedule: '30 5 * * *',
  reports: [],
};
