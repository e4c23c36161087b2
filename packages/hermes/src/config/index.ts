export * from './faults.ts';
export { mcpCounts } from './mcp-servers.ts';
export { enabledPlatforms, healthEndpoints, platformTokens, type HealthEndpoint } from './platforms.ts';
export * from './read.ts';
export type { ConfigProblem, HermesConfig } from './tree.ts';
export * from './visible.ts';
