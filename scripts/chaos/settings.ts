import type { HostName } from './schedule.ts';

/** The numbers that the hosts are set up with, and that the checker holds them to. */

/** Where the clients, the alert receiver and the forge are. */
export const OUTSIDE_ADDRESS = '10.77.0.1';
export const ADDRESSES: Record<HostName, string> = { rune: '10.77.0.11', clomp: '10.77.0.12', zed: '10.77.0.13' };
export const PORTS = { nats: 4222, outside: 9000, web: 8722 };

export const RESTART_BUDGET = { restarts: 3, perMs: 60_000 };
export const PING_WAIT_MS = 5000;

/** The recurring script jobs. Each is due whenever the clock's seconds are a multiple of `everySeconds`. */
export const JOBS: Record<string, { everySeconds: number; sleepSeconds?: number; fields?: object }> = {
  roaming: { everySeconds: 2 },
  delivered: { everySeconds: 3, fields: { deliver: ['outside'] } },
  overlapping: { everySeconds: 4, sleepSeconds: 5 },
  queued: { everySeconds: 5, sleepSeconds: 1, fields: { overlap: 'queue', catch_up: 'all' } },
  'on-rune': { everySeconds: 5, fields: { host: 'rune' } },
  'on-clomp': { everySeconds: 5, fields: { host: 'clomp', catch_up: 'skip' } },
  'on-zed': { everySeconds: 5, sleepSeconds: 2, fields: { host: 'zed' } },
};
export const TEAM = { job: 'team', host: 'clomp', everySeconds: 20 } as const;

/** The practice gateway's own secrets all hold this word, and so do those that are planted here. */
export const SECRET_WORD = 'FAKESECRET';
export const SECRETS = {
  webhook: `${SECRET_WORD}-of-the-webhook`,
  forge: `${SECRET_WORD}-of-the-forge`,
  web: `${SECRET_WORD}-of-the-web-page-0123`,
};
