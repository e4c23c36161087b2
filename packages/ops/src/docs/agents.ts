import type { OpsAgent, Source } from '../core/types.ts';

const MINUTE_MS = 60_000;

const syncSource: Source = {
  name: 'docs-sync',
  isConfigured: ({ settings }) => settings.docs.briefs !== undefined,
  timeoutMs: 10 * MINUTE_MS,
  collect: async (context) => (await import('./sync.ts')).syncBriefs(context),
};

const docsSource: Source = {
  name: 'docs',
  isConfigured: ({ settings, input }) => settings.docs.model !== undefined || input !== undefined,
  timeoutMs: 120 * MINUTE_MS,
  collect: async (context) => (await import('./work.ts')).writePosts(context),
};

const driftSource: Source = {
  name: 'drift',
  isConfigured: ({ settings: { drift } }) => (drift.folder ?? drift.repo) !== undefined,
  timeoutMs: 10 * MINUTE_MS,
  collect: async (context) => (await import('./drift/collect.ts')).findDrift(context),
};

export const docsSyncAgent: OpsAgent = {
  name: 'docs-sync',
  summary: 'Turn briefs into kanban cards.',
  schedule: '0 5 * * *',
  reports: [{ name: 'docs-sync', sources: () => [syncSource] }],
};

export const driftAgent: OpsAgent = {
  name: 'drift',
  summary: 'Find statements in posts that the facts contradict.',
  schedule: '0 3 * * 0',
  reports: [{ name: 'drift', title: 'Posts that the facts contradict', sources: () => [driftSource] }],
};

export const docsAgent: OpsAgent = {
  name: 'docs',
  summary: 'Turn ideas into briefs, and briefs into posts.',
  schedule: '*/30 * * * *',
  takesInput: true,
  reports: [{ name: 'docs', sources: () => [docsSource] }],
};
