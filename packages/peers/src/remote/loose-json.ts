import { isRecord } from '@agent-cpr/protocol';

// For what a peer or a user wrote: a value of the wrong type reads as an empty one.

export const recordOf = (value: unknown): Record<string, unknown> => (isRecord(value) ? value : {});
export const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
export const stringOf = (value: unknown): string => (typeof value === 'string' ? value : '');
