export const BUS_LIMITS = {
  projectChars: 255,
  idChars: 256,
  threadChars: 256,
  roleChars: 512,
  cliChars: 128,
  bodyChars: 100_000,
  titleChars: 1000,
  /** A task's description, and its result. */
  taskTextChars: 50_000,
  dependencies: 100,
  queryChars: 500,
  peekMax: 1000,
  searchMax: 200,
  /** The most that one `recv` gives, over all its pages. The rest stay unread. */
  recvMax: 10_000,
  agents: 1000,
  tasks: 10_000,
  messages: 200_000,
  fileBytes: 1024 ** 3,
  requestBytes: 1_000_000,
  pageBytes: 900_000,
  holdMs: 5000,
  leaseMs: 3000,
  /** Requests held at once, on one project. */
  waiters: 500,
  /** For one sender, or one door. */
  requestsPerSecond: 2000,
  projects: 2000,
} as const;
