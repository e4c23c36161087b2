import { fields } from '@agent-cpr/config';
import { isRecord, nameSchema } from '@agent-cpr/protocol';
import * as z from 'zod';
import { hermesBackendSchema } from './hermes.ts';

const { commandLine, duration, httpUrl, list, named, oneOf, section, text, wholeNumber, yesOrNo } = fields;

const SKILLS_MAX = 50;
export const DESCRIPTION_CHARS_MAX = 1000;

const name = text.pipe(nameSchema);
const upTo = (chars: number): z.ZodType<string, string> =>
  text.refine((typed) => typed.length <= chars, `must be at most ${chars} characters`);

/** `backend: hermes` is short for a block with no command. */
const backend = z.preprocess(
  (typed) => (isRecord(typed) ? typed : /^hermes$/i.test(String(typed).trim()) ? { kind: typed } : {}),
  section({
    kind: oneOf(['hermes', 'command']).optional(),
    command: commandLine.optional(),
    /** What the command reads: the sender's text as it was sent, or that text framed for a model. */
    stdin: oneOf(['text', 'prompt']).default('text'),
    /** The whole task as JSON on stdin, and a result as JSON on stdout. */
    json: yesOrNo.default(false),
    workdir: text.optional(),
  }).refine(
    ({ kind, command }) => (kind === 'hermes') === (command === undefined),
    'must be hermes, or a block such as { command: ./answer.sh }',
  ),
);

export const bridgeSchema = section({
  backend: backend.optional(),
  hermes: hermesBackendSchema.prefault({}),
  /** The mesh senders who may start turns. Without it, all may. */
  accept: list(z.union([z.literal('all'), name], 'must be all, or names of senders'))
    .transform((names) => (names.includes('all') ? undefined : names))
    .optional(),
  /** Files and folders whose text must not leave. */
  private: list(text).default([]),
  /** Whether a Hermes gateway's memory and user files are private too. */
  private_memory: yesOrNo.default(true),
  turn_timeout: duration(100).default(600_000),
  description: upTo(DESCRIPTION_CHARS_MAX).optional(),
  skills: list(upTo(200))
    .refine((names) => names.length <= SKILLS_MAX, `must list at most ${SKILLS_MAX} skills`)
    .default([]),

  /** 0 takes any free port. */
  port: wholeNumber(0, 65_535).optional(),
  host: text.optional(),
  public_url: httpUrl.optional(),
  /** The name on the agent's card. */
  card_name: upTo(200).optional(),
  callers: named(name, section({ token: text })).default({}),
  /** The addresses to which callers may have push notifications sent. */
  push_allow: list(text).default([]),
  /** Serve A2A 1.0 alone. */
  only_v1: yesOrNo.default(false),

  /** Peers that are not on the mesh. */
  agents: named(upTo(200), section({ url: httpUrl, token: text.optional(), description: text.optional() })).default({}),
  allow_unconfigured_urls: yesOrNo.optional(),
  /** Private or plain-http addresses that such a URL may have. */
  allow_urls: list(text).default([]),
});

export type BridgeBlock = z.output<typeof bridgeSchema>;
