import {
  checkShape,
  commands,
  isRecord,
  MeshError,
  parseJson,
  REPLY_CODES,
  type CommandName,
  type Reply,
  type Result,
} from '@agent-cpr/protocol';

/** What another implementation of the daemon may answer: any JSON object. */
export type ForeignReply = Record<string, unknown>;

/** A reply as it came. `readReply` tells the kinds apart. */
export type AnyReply<Name extends CommandName = CommandName> = Reply<Name> | ForeignReply;

export type Reading<Name extends CommandName = CommandName> =
  | { kind: 'result'; result: Result<Name> }
  | { kind: 'error'; error: MeshError }
  /** Not in this version's form. `ok` is false when it has `ok: false` or an `error`. */
  | { kind: 'foreign'; ok: boolean; reply: ForeignReply };

const EXCERPT_CHARS = 200;

function excerpt(text: string): string {
  return text.length > EXCERPT_CHARS ? `${text.slice(0, EXCERPT_CHARS)}...` : text;
}

/** Parses what `callRaw` returned. Throws `foreign_reply` unless it is a JSON object. */
export function parseReply(agent: string, text: string): AnyReply {
  const reply = parseJson(text);
  if (isRecord(reply)) return reply;
  throw new MeshError('foreign_reply', `${agent}'s reply is not a JSON object: ${JSON.stringify(excerpt(text))}`, {
    nextStep: `Check which program answers on agents.cpr.${agent}.`,
  });
}

/** Checks a reply against the command's definition. It never throws. */
export function readReply<Name extends CommandName>(command: Name, reply: AnyReply): Reading<Name> {
  const fields: ForeignReply = { ...reply };
  const ok = fields.ok !== false && (fields.error ?? null) === null;
  if (typeof fields.agent === 'string' && fields.ok === ok) {
    const error = ok ? undefined : codedError(fields.error);
    if (error) return { kind: 'error', error };
    // The result is handed on as it came, with any fields that a newer daemon added.
    if (ok && checkShape<unknown>(commands[command].result, fields.result).success)
      return { kind: 'result', result: fields.result as Result<Name> };
  }
  return { kind: 'foreign', ok, reply: fields };
}

/** The error that a reply's `error` stands for, if it is in this version's form. */
export function codedError(body: unknown): MeshError | undefined {
  if (!isRecord(body) || typeof body.message !== 'string') return undefined;
  const code = REPLY_CODES.find((known) => known === body.code);
  if (!code) return undefined;
  return new MeshError(code, body.message, {
    nextStep: typeof body.next_step === 'string' ? body.next_step : undefined,
    log: Array.isArray(body.log) ? body.log.filter((line) => typeof line === 'string') : undefined,
  });
}

/** The result in a reply's text, or the MeshError that the reply stands for. */
export function resultOf<Name extends CommandName>(agent: string, command: Name, text: string): Result<Name> {
  const reading = readReply(command, parseReply(agent, text));
  if (reading.kind === 'result') return reading.result;
  if (reading.kind === 'error') throw reading.error;
  const cause = reading.reply;
  if (!reading.ok) throw new MeshError('failed', `${command} failed on ${agent}: ${excerpt(text)}`, { cause });
  throw new MeshError(
    'foreign_reply',
    `${agent} reported no failure, but its reply has another form: ${excerpt(text)}`,
    {
      nextStep: 'Use call(), which returns any reply as it came.',
      cause,
    },
  );
}
