export * from './differences.ts';
export { expandReferences, gatewayVariables } from './dotenv.ts';
export * from './faults.ts';
export { mcpCounts } from './mcp-servers.ts';
export { enabledPlatforms, healthEndpoints, platformTokens, telegramBot, type HealthEndpoint } from './platforms.ts';
export * from './read.ts';
export type { ConfigProblem, HermesConfig } from './tree.ts';
export * from './visible.ts';
export { parseHermesYaml } from './yaml.ts';
