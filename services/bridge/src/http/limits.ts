export const HTTP_LIMITS = {
  bodyBytes: 1024 * 1024,
  jsonDepth: 32,
  metadataBytes: 16 * 1024,
  idChars: 200,
  usesOfMessageId: 32,
  headersMs: 10_000,
  requestMs: 30_000,
  connections: 256,
  /** For each caller. Sends have a lower limit of their own, which the orchestrator keeps. */
  requestsPerMinute: 600,
  /** Requests with a wrong token, for each address. */
  strangersPerMinute: 20,
  /** Refusals with one HTTP status, for each caller or address. */
  auditedPerMinute: 60,
  /** Streams and waiting sends. Each holds a call to the orchestrator. */
  heldPerCaller: 16,
  heldInAll: 64,
  /** The plugin's client gives up at 120 s, and Node's fetch at 300 s. */
  legacyWaitMs: 75_000,
  waitMs: 240_000,
  /** The plugin's client refuses a body of 100,000 bytes. */
  legacyAnswerBytes: 90_000,
  heartbeatMs: 15_000,
  slowReaderMs: 30_000,
  pushConfigsPerTask: 5,
  pushTasksPerCaller: 1000,
} as const;
