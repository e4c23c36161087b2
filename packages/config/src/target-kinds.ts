import { nameSchema } from '@agent-cpr/protocol';
import * as z from 'zod';
import { commandLine, duration, httpUrl, named, section, text, wholeNumber } from './fields.ts';
import { expandPath, type Variables } from './paths.ts';
import type { CommandLine } from './types.ts';
import { secretsOfUrl } from './url-secrets.ts';

/** How one kind of target is written in the config, and what in it is secret. */
export interface TargetKind<Settings> {
  /** Shown when a key is missing. */
  example: string;
  /** The block that the short form stands for. */
  short(typed: unknown): Record<string, unknown>;
  /** Other names for the block's keys. */
  spellings?: Record<string, string>;
  /** A function, as most runs of `cpr` read no target. */
  block(): z.ZodType<Settings>;
  /** What must never be printed. */
  secrets(settings: Settings): (string | undefined)[];
  /** Makes its paths absolute. `folder` is the config's. */
  placed?(settings: Settings, folder: string, env: Variables): Partial<Settings>;
}

const NTFY_TOPIC = /^[\w-]{1,64}$/;
const URL_SPELLINGS = { webhook_url: 'url', webhook: 'url' };
const OWN_HEADERS = /^(content-length|transfer-encoding|connection|idempotency-key)$/i;

/** Its block's schema is built once, however many targets are of this kind. */
function kind<Settings>(definition: TargetKind<Settings>): TargetKind<Settings> {
  let block: z.ZodType<Settings> | undefined;
  return { ...definition, block: () => (block ??= definition.block()) };
}

const matching = (pattern: RegExp, rule: string): z.ZodType<string, string> =>
  text.transform((typed) => typed.trim()).refine((typed) => pattern.test(typed), rule);

/** Every kind of target. Each also has a sender in packages/deliver, which the compiler asks for. */
export const TARGET_KINDS = {
  webhook: kind<{ url: string; headers: Record<string, string>; secret?: string }>({
    example: 'Write webhook: URL',
    short: (url) => ({ url }),
    spellings: { ...URL_SPELLINGS, header: 'headers', signing_secret: 'secret', hmac_secret: 'secret' },
    block() {
      const name = z
        .string()
        .regex(/^[\w!#$%&'*+.^`|~-]+$/, "is not a header's name")
        .refine((typed) => !OWN_HEADERS.test(typed), 'is set for each request. Remove it');
      const headers = named(name, matching(/^[ -~]+$/, 'must be one line of ASCII')).default({});
      return section({ url: httpUrl, headers, secret: text.optional() });
    },
    secrets: ({ url, headers, secret }) => [
      ...secretsOfUrl(url),
      secret,
      // A receiver may echo the token of "Bearer TOKEN" alone.
      ...Object.values(headers).flatMap((value) => [value, /^\w+ +(\S{8,})$/.exec(value)?.[1]]),
    ],
  }),

  ntfy: kind<{ url: string; token?: string }>({
    example: 'Write ntfy: https://ntfy.sh/TOPIC',
    short: (typed) => (typeof typed === 'string' && typed.includes('/') ? { url: typed } : { topic: typed }),
    spellings: { server: 'url', server_url: 'url', base_url: 'url', api_url: 'url', access_token: 'token' },
    block: () =>
      section({
        url: httpUrl.default('https://ntfy.sh'),
        topic: matching(NTFY_TOPIC, "must be a topic's URL, or its name: 1 to 64 of A-Z a-z 0-9 _ -").optional(),
        token: matching(/^[!-~]+$/, 'must be an access token, such as tk_...').optional(),
      }).transform(({ url, topic, token }, context) => {
        const address = new URL(url);
        address.pathname = address.pathname.replace(/\/$/, '') + (topic ? `/${topic}` : '');
        if (!NTFY_TOPIC.test(address.pathname.split('/').at(-1) ?? ''))
          context.addIssue({ code: 'custom', message: 'needs a topic, as in https://ntfy.sh/TOPIC' });
        return { url: address.href, token };
      }),
    secrets: ({ url, token }) => [...secretsOfUrl(url), token],
  }),

  telegram: kind<{ token: string; chat: string; thread?: number; apiUrl: string }>({
    example: 'Write telegram: { token: <TOKEN>, chat: <CHAT> }',
    short(typed) {
      if (typeof typed !== 'string' || /^(-?\d+|@\w+)$/.test(typed)) return { chat: typed };
      const [token, ...chat] = typed.split('/');
      return chat.length > 0 ? { token, chat: chat.join('/') } : { token };
    },
    spellings: {
      bot_token: 'token',
      chat_id: 'chat',
      thread_id: 'thread',
      message_thread_id: 'thread',
      topic: 'thread',
      topic_id: 'thread',
      url: 'api_url',
      base_url: 'api_url',
      api_base: 'api_url',
    },
    block: () =>
      section({
        token: matching(/^[\w:-]+$/, "must be a bot's token, such as 123456:ABC-DEF"),
        chat: matching(/^(-?\d{1,20}|@\w{1,64})$/, 'must be a chat\'s number, such as -1001234567890, or "@channel"'),
        thread: wholeNumber(1, 2 ** 31 - 1).optional(),
        api_url: httpUrl.default('https://api.telegram.org'),
      }).transform(({ api_url, token, ...same }) => ({
        ...same,
        // Both are often copied with the "bot" that stands between them in a request.
        token: token.replace(/^bot(?=\d+:)/, ''),
        apiUrl: api_url.replace(/\/(bot)?$/, ''),
      })),
    secrets: ({ apiUrl, token }) => [...secretsOfUrl(apiUrl), token],
  }),

  discord: kind<{ url: string; thread?: string }>({
    example: 'Write discord: WEBHOOK_URL',
    short: (url) => ({ url }),
    spellings: { ...URL_SPELLINGS, thread_id: 'thread' },
    block: () => section({ url: httpUrl, thread: matching(/^\d{1,20}$/, "must be a thread's number").optional() }),
    secrets: ({ url }) => secretsOfUrl(url),
  }),

  slack: kind<{ url: string }>({
    example: 'Write slack: WEBHOOK_URL',
    short: (url) => ({ url }),
    spellings: URL_SPELLINGS,
    block: () => section({ url: httpUrl }),
    secrets: ({ url }) => secretsOfUrl(url),
  }),

  file: kind<{ path: string }>({
    example: 'Write file: PATH',
    short: (path) => ({ path }),
    block: () => section({ path: text }),
    secrets: () => [],
    placed: ({ path }, folder, env) => ({ path: expandPath(path, folder, env) }),
  }),

  command: kind<{ run: CommandLine; folder: string; timeoutMs: number }>({
    example: 'Write command: ./notify.sh',
    short: (run) => ({ run }),
    spellings: { command: 'run', cmd: 'run', exec: 'run', argv: 'run' },
    block: () =>
      section({ run: commandLine, timeout: duration(100).default(30_000) }).transform(({ run, timeout }) => ({
        run,
        folder: '.',
        timeoutMs: timeout,
      })),
    secrets: () => [],
    placed({ run }, folder, env) {
      const expand = (word: string, index: number): string =>
        index === 0 && word.includes('/') ? expandPath(word, folder, env) : word;
      return { folder, run: typeof run === 'string' ? run : run.map(expand) };
    },
  }),

  peer: kind<{ agent: string }>({
    example: 'Write peer: AGENT',
    short: (agent) => ({ agent }),
    spellings: { name: 'agent', to: 'agent' },
    block: () => section({ agent: text.pipe(nameSchema) }),
    secrets: () => [],
  }),
};

type Kinds = typeof TARGET_KINDS;

export type Target = {
  [Kind in keyof Kinds]: { kind: Kind } & (Kinds[Kind] extends TargetKind<infer Settings> ? Settings : never);
}[keyof Kinds];
