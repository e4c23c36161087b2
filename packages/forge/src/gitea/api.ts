import { checkShape, parseJson } from '@agent-cpr/protocol';
import type * as z from 'zod';
import { ForgeError } from '../errors.ts';
import { send, type Answer, type ForgeAccess, type Request } from '../http.ts';

const PAGES_MAX = 400;

/** Gitea's JSON API. Paths are below /api/v1. */
export class Api {
  readonly #access: ForgeAccess;

  constructor(access: ForgeAccess) {
    this.#access = access;
  }

  send(method: Request['method'], path: string, body?: object): Promise<Answer> {
    return send(this.#access, { method, path: `/api/v1${path}`, body });
  }

  get<Value>(path: string, schema: z.ZodType<Value>): Promise<Value> {
    return this.json('GET', path, undefined, schema);
  }

  async json<Value>(
    method: Request['method'],
    path: string,
    body: object | undefined,
    schema: z.ZodType<Value>,
  ): Promise<Value> {
    return this.#parse(path, await this.send(method, path, body), schema);
  }

  /**
   * The server may cap the page size unasked, and drops what the token may not see only after it has cut the pages.
   * So the end is its count, or an empty page that names no next one.
   */
  async all<Item>(path: string, schema: z.ZodType<Item[]>): Promise<Item[]> {
    const items: Item[] = [];
    for (let page = 1; page <= PAGES_MAX; page++) {
      const answer = await this.send('GET', `${path}${path.includes('?') ? '&' : '?'}limit=50&page=${page}`);
      const more = this.#parse(path, answer, schema);
      items.push(...more);
      const isPastEnd = more.length === 0 && !answer.headers.link?.includes('rel="next"');
      if (isPastEnd || items.length >= Number(answer.headers['x-total-count'] ?? Infinity)) return items;
    }
    throw new ForgeError('limit_reached', `The forge's list at ${path} has more than ${PAGES_MAX} pages.`);
  }

  #parse<Value>(path: string, { bytes }: Answer, schema: z.ZodType<Value>): Value {
    const parsed = checkShape(schema, parseJson(bytes.toString()));
    if (parsed.success) return parsed.data;
    const { host } = new URL(this.#access.url);
    throw new ForgeError('failed', `${host} answered ${path.replace(/\?.*/, '')}, but not as Gitea or Forgejo does.`, {
      nextStep: "Check the forge's URL, and that no login page stands in front of it.",
    });
  }
}
