import { isUtf8 } from 'node:buffer';
import { isRecord, parseJson } from '@agent-cpr/protocol';

export interface MessageRow {
  id: number;
  role: unknown;
  content: Buffer | null;
  tool_calls: unknown;
  tool_call_id: unknown;
}

/**
 * The first thing wrong with a session's messages, oldest first, in words that quote none of them.
 * When they are only the end of the session, a tool result near the cut may have its call before it.
 */
export function findDamage(rows: readonly MessageRow[], isWholeSession: boolean): string | undefined {
  const callIds = new Set<unknown>();
  let hasSeenAssistant = false;
  for (const [index, row] of rows.entries()) {
    if (typeof row.role !== 'string' || row.role === '') return `Message ${row.id} has no role.`;
    if (row.content && !isUtf8(row.content)) return `Message ${row.id} is not valid UTF-8.`;
    const calls = callsOf(row.tool_calls);
    if (!calls) return `The tool_calls of message ${row.id} are not a JSON list of calls.`;
    for (const call of calls) callIds.add(call.id).add(call.call_id);
    hasSeenAssistant ||= row.role === 'assistant';
    const canTell = isWholeSession || (hasSeenAssistant && index >= rows.length / 2);
    const hasCall = row.tool_call_id ? callIds.has(row.tool_call_id) : callIds.size > 0;
    if (row.role === 'tool' && canTell && !hasCall) return `Message ${row.id} is a tool result without a call.`;
  }
  return undefined;
}

function callsOf(toolCalls: unknown): Record<string, unknown>[] | undefined {
  if (toolCalls === null || toolCalls === '' || toolCalls === 'null') return [];
  const calls = typeof toolCalls === 'string' ? parseJson(toolCalls) : undefined;
  return Array.isArray(calls) && calls.every(isRecord) ? calls : undefined;
}

export function isBrokenTranscript(lines: readonly string[]): boolean {
  return lines.some((line) => line.trim() !== '' && !isRecord(parseJson(line.trim())));
}
