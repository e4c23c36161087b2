import { nameSchema } from '@agent-cpr/protocol';
import * as z from 'zod';
import { commandLine, duration, httpUrl, named, section, text, wholeNumber } from './fields.ts';
import type { CommandLine } from './types.ts';

export type Target =
  | { kind: 'webhook'; url: string; headers: Record<string, string>; secret?: string }
  | { kind: 'ntfy'; url: string; token?: string }
  | { kind: 'telegram'; token: string; chat: string; thread?: number; apiUrl: string }
  | { kind: 'discord'; url: string; thread?: string }
  | { kind: 'slack'; url: string }
  | { kind: 'peer'; agent: string }
  | { kind: 'file'; path: string }
  | { kind: 'command'; run: CommandLine; folder: string; timeoutMs: number };

/** How one kind of target is written in the config. */
export interface TargetKind<Value extends Target = Target> {
  /** The block that the short form stands for. */
  short: (typed: unknown) => Record<string, unknown>;
  /** Other names for the block's keys. */
  spellings: Record<string, string>;
  block: z.ZodType<Value>;
  /** Shown when a key is missing. */
  example: string;
}

type Kinds = { [Kind in Target['kind']]: TargetKind<Extract<Target, { kind: Kind }>> };

const NTFY_TOPIC = /^[\w-]{1,64}$/;
const URL_SPELLINGS = { webhook_url: 'url', webhook: 'url' };
const OWN_HEADERS = /^(content-length|transfer-encoding|connection|idempotency-key)$/i;

const matching = (pattern: RegExp, rule: string): z.ZodType<string, string> =>
  text.transform((typed) => typed.trim()).refine((typed) => pattern.test(typed), rule);

let kinds: Kinds | undefined;

/** Built on first use, as most runs of `cpr` read no target. */
export function targetKinds(): Kinds {
  return (kinds ??= {
    webhook: webhook(),
    ntfy: ntfy(),
    telegram: telegram(),
    ...chatHooks(),
    ...onThisHost(),
    peer: peer(),
  });
}

function webhook(): Kinds['webhook'] {
  const name = z
    .string()
    .regex(/^[\w!#$%&'*+.^`|~-]+$/, "is not a header's name")
    .refine((typed) => !OWN_HEADERS.test(typed), 'is set for each request. Remove it');
  const headers = named(name, matching(/^[ -~]+$/, 'must be one line of ASCII')).default({});
  return {
    short: (url) => ({ url }),
    spellings: { ...URL_SPELLINGS, header: 'headers', signing_secret: 'secret', hmac_secret: 'secret' },
    block: section({ url: httpUrl, headers, secret: text.optional() }).transform((given) => ({
      kind: 'webhook',
      ...given,
    })),
    example: 'Write webhook: URL',
  };
}

function ntfy(): Kinds['ntfy'] {
  const block = section({
    url: httpUrl.default('https://ntfy.sh'),
    topic: matching(NTFY_TOPIC, "must be a topic's URL, or its name: 1 to 64 of A-Z a-z 0-9 _ -").optional(),
    token: matching(/^[!-~]+$/, 'must be an access token, such as tk_...').optional(),
  });
  return {
    short: (typed) => (typeof typed === 'string' && typed.includes('/') ? { url: typed } : { topic: typed }),
    spellings: { server: 'url', server_url: 'url', base_url: 'url', api_url: 'url', access_token: 'token' },
    block: block.transform(({ url, topic, token }, context) => {
      const address = new URL(url);
      address.pathname = address.pathname.replace(/\/$/, '') + (topic ? `/${topic}` : '');
      if (!NTFY_TOPIC.test(address.pathname.split('/').at(-1) ?? ''))
        context.addIssue({ code: 'custom', message: 'needs a topic, as in https://ntfy.sh/TOPIC' });
      return { kind: 'ntfy', url: address.href, token };
    }),
    example: 'Write ntfy: https://ntfy.sh/TOPIC',
  };
}

function telegram(): Kinds['telegram'] {
  const block = section({
    token: matching(/^[\w:-]+$/, "must be a bot's token, such as 123456:ABC-DEF"),
    chat: matching(/^(-?\d{1,20}|@\w{1,64})$/, 'must be a chat\'s number, such as -1001234567890, or "@channel"'),
    thread: wholeNumber(1, 2 ** 31 - 1).optional(),
    api_url: httpUrl.default('https://api.telegram.org'),
  });
  return {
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
    block: block.transform(({ api_url, token, ...same }) => ({
      kind: 'telegram',
      ...same,
      // Both are often copied with the "bot" that stands between them in a request.
      token: token.replace(/^bot(?=\d+:)/, ''),
      apiUrl: api_url.replace(/\/(bot)?$/, ''),
    })),
    example: 'Write telegram: { token: TOKEN, chat: CHAT }',
  };
}

function chatHooks(): Pick<Kinds, 'discord' | 'slack'> {
  const thread = matching(/^\d{1,20}$/, "must be a thread's number").optional();
  return {
    discord: {
      short: (url) => ({ url }),
      spellings: { ...URL_SPELLINGS, thread_id: 'thread' },
      block: section({ url: httpUrl, thread }).transform((given) => ({ kind: 'discord', ...given })),
      example: 'Write discord: WEBHOOK_URL',
    },
    slack: {
      short: (url) => ({ url }),
      spellings: URL_SPELLINGS,
      block: section({ url: httpUrl }).transform((given) => ({ kind: 'slack', ...given })),
      example: 'Write slack: WEBHOOK_URL',
    },
  };
}

function onThisHost(): Pick<Kinds, 'file' | 'command'> {
  return {
    file: {
      short: (path) => ({ path }),
      spellings: {},
      block: section({ path: text }).transform((given) => ({ kind: 'file', ...given })),
      example: 'Write file: PATH',
    },
    command: {
      short: (run) => ({ run }),
      spellings: { command: 'run', cmd: 'run', exec: 'run', argv: 'run' },
      block: section({ run: commandLine, timeout: duration(100).default(30_000) }).transform(({ run, timeout }) => ({
        kind: 'command',
        run,
        folder: '.',
        timeoutMs: timeout,
      })),
      example: 'Write command: ./notify.sh',
    },
  };
}

function peer(): Kinds['peer'] {
  return {
    short: (agent) => ({ agent }),
    spellings: { name: 'agent', to: 'agent' },
    block: section({ agent: text.pipe(nameSchema) }).transform((given) => ({ kind: 'peer', ...given })),
    example: 'Write peer: AGENT',
  };
}
