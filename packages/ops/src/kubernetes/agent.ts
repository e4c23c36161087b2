import type { OpsAgent } from '../core/types.ts';

export const kubescapeAgent: OpsAgent = {
  name: 'kubescape',
  summary: 'Scan the cluster, and sort its failures into new, known and fixed.',
  schedule: '0 6 * * *',
  reports: [],
};
