/** The agent CLIs that a job or a member may name. Each has an adapter in packages/agents/src/adapters. */
export const AGENT_NAMES = ['hermes', 'claude', 'opencode', 'pi'] as const;
export type AgentName = (typeof AGENT_NAMES)[number];
