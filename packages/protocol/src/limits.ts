/** The bounds on recovery requests and replies. docs/protocol.md lists them. */
export const LIMITS = {
  requestBytes: 64 * 1024,
  requestDepth: 16,
  subjectChars: 255,
  idChars: 128,
  idKeptMs: 24 * 3_600_000,
  idsKept: 10_000,
  logLines: 1000,
  sessionsListed: 200,
  /** Per sender, for every command but ping. */
  requestsPerSecond: 20,
  requestBurst: 100,
  /** Per sender: requests that have not been answered yet. */
  requestsInFlight: 64,
} as const;
