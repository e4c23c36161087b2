import type { OpsAgent } from '../core/types.ts';

export const docsSyncAgent: OpsAgent = {
  name: 'docs-sync',
  summary: 'Turn briefs into kanban cards.',
  schedule: '0 5 * * *',
  reports: [],
};
export const driftAgent: OpsAgent = {
  name: 'drift',
  summary: 'Find statements in posts that the facts contradict.',
  schedule: '0 3 * * 0',
  reports: [],
};
export const docsAgent: OpsAgent = {
  name: 'docs',
  summary: 'Turn ideas into briefs, and briefs into posts.',
  schedule: '*/30 * * * *',
  reports: [],
};
