import type { OpsAgent } from '../core/types.ts';
import { kubescapeSource } from './kubescape/source.ts';

export const kubescapeAgent: OpsAgent = {
  name: 'kubescape',
  summary: 'Scan the cluster, and sort its failures into new, known and fixed.',
  schedule: '0 6 * * *',
  takesInput: true,
  reports: [{ name: 'kubescape', title: 'Kubescape findings', sources: () => [kubescapeSource] }],
};
