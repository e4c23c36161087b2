import { createHmac, timingSafeEqual } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import { bearerOf, MinuteCounter, sha256 } from '@agent-cpr/http';
import { WEB_LIMITS } from './limits.ts';
import { Refusal, refuseForSeconds } from './refusal.ts';

const unauthorized = (message: string): Refusal =>
  new Refusal(401, message, {
    nextStep: 'Give web.token, or the token in the file that the service named when it started.',
    headers: { 'www-authenticate': 'Bearer realm="agent-cpr"' },
  });

/** Knows the token. A cookie holds only a signed end date, so it outlives a restart, but not a change of the token. */
export class Doorkeeper {
  readonly #digest: Buffer;
  readonly #cookieName: string;
  readonly #isSecure: boolean;
  readonly #wrongTokens = new MinuteCounter(WEB_LIMITS.wrongTokensPerMinute);

  constructor(token: string, { port, isSecure }: { port: number; isSecure: boolean }) {
    this.#digest = sha256(token);
    // Cookies are shared by all the ports of a host.
    this.#cookieName = `cpr_web_${port}`;
    this.#isSecure = isSecure;
  }

  /** Gives the value for Set-Cookie. */
  logIn(token: string, address: string, nowMs: number): string {
    this.#checkToken(token, address);
    const { sessionSeconds } = WEB_LIMITS;
    const session = this.#sessionUntil(nowMs + sessionSeconds * 1000);
    const secure = this.#isSecure ? '; Secure' : '';
    return `${this.#cookieName}=${session}; Max-Age=${sessionSeconds}; Path=/; HttpOnly; SameSite=Strict${secure}`;
  }

  admit(headers: IncomingHttpHeaders, address: string, nowMs: number): void {
    const session = new RegExp(`(?:^|; *)${this.#cookieName}=([^;]*)`).exec(headers.cookie ?? '')?.[1] ?? '';
    const untilMs = Number(session.split('.')[0]);
    if (untilMs > nowMs && timingSafeEqual(sha256(session), sha256(this.#sessionUntil(untilMs)))) return;
    const token = bearerOf(headers);
    if (token === undefined) throw unauthorized('This needs the token.');
    this.#checkToken(token, address);
  }

  /** After too many wrong tokens the right one waits too, or guessing could go on at full speed. */
  #checkToken(token: string, address: string): void {
    refuseForSeconds(this.#wrongTokens.waitSeconds(address, performance.now()), 'Too many wrong tokens.');
    if (timingSafeEqual(sha256(token), this.#digest)) return;
    this.#wrongTokens.take(address, performance.now());
    throw unauthorized('That is not the token.');
  }

  #sessionUntil(untilMs: number): string {
    return `${untilMs}.${createHmac('sha256', this.#digest).update(`session ${untilMs}`).digest('base64url')}`;
  }
}
