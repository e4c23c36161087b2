import { isRecord } from '@agent-cpr/protocol';
import { mappingAt, switchOf, type HermesConfig, type Mapping } from './tree.ts';

export interface McpEntry {
  name: string;
  enabled: boolean;
  /** Undefined when the entry is not a mapping. */
  settings: Mapping | undefined;
}

export function mcpEntries({ tree }: HermesConfig): McpEntry[] {
  return Object.entries(mappingAt(tree, 'mcp_servers')).map(([name, entry]) => ({
    name,
    enabled: switchOf(mappingAt(entry).enabled, true),
    settings: isRecord(entry) ? entry : undefined,
  }));
}

export function mcpCounts(config: HermesConfig): { configured: number; enabled: number } {
  const entries = mcpEntries(config);
  return { configured: entries.length, enabled: entries.filter(({ enabled }) => enabled).length };
}
