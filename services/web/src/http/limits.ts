import type { BeatEveryMs } from '../api.ts';

export const BEAT_EVERY_MS: BeatEveryMs = 2000;

export const WEB_LIMITS = {
  bodyBytes: 4096,
  headersMs: 10_000,
  requestMs: 30_000,
  connections: 256,
  streams: { each: 32, inAll: 64 },
  /** For each address. */
  requestsPerMinute: 1200,
  wrongTokensPerMinute: 10,
  /** For all callers together. */
  actionsPerMinute: 30,
  /** How long a browser may leave what it was sent unread. */
  stalledMs: 30_000,
  sessionSeconds: 7 * 86_400,
} as const;
