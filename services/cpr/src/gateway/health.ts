import { messageOf, systemCodeOf, timerDelay } from '@agent-cpr/protocol';

export type Health =
  | { outcome: 'answered'; status: number; body: string }
  | { outcome: 'hung'; afterMs: number }
  | { outcome: 'refused'; reason: string };

const BODY_CHARS_MAX = 64 * 1024;

/** One GET on a fresh connection. The deadline covers the whole answer. */
export async function httpGet(url: string, timeoutMs: number): Promise<Health> {
  // Not fetch(): loading it would double the daemon's memory.
  const { get } = /^https/i.test(url) ? await import('node:https') : await import('node:http');
  return new Promise((resolve) => {
    const finish = (health: Health): void => {
      clearTimeout(timer);
      request.destroy();
      resolve(health);
    };
    const refused = (error: unknown): void =>
      finish({ outcome: 'refused', reason: systemCodeOf(error) ?? messageOf(error) });
    const request = get(url, { agent: false }, (response) => {
      let body = '';
      response.setEncoding('utf8').on('error', refused);
      response.on('data', (text: string) => (body = (body + text).slice(0, BODY_CHARS_MAX)));
      response.on('end', () => finish({ outcome: 'answered', status: response.statusCode ?? 0, body }));
    }).on('error', refused);
    // Timers fire before pending I/O is read, so after a stall of our own the answer gets one more turn.
    const timer = setTimeout(
      () => setImmediate(finish, { outcome: 'hung', afterMs: timeoutMs }),
      timerDelay(timeoutMs),
    );
  });
}
