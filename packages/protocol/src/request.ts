import { COMMAND_NAMES, commands, isCommandName, type CommandName, type Params } from './commands.ts';
import { MeshError } from './errors.ts';
import { isDeeperThan, isRecord, parseJson } from './json.ts';
import { LIMITS } from './limits.ts';
import { likelyMeant } from './spelling.ts';

/** A request whose envelope is sound. Its params are checked later, after `allow`. */
export interface Request {
  command: CommandName;
  params: unknown;
  body: Record<string, unknown>;
  id: string | undefined;
  source: string | undefined;
}

/** `replyTo` and `command` are kept even for a bad request, so that its error can be delivered. */
export type DecodedRequest = { replyTo: unknown; command: string | null } & (
  { request: Request } | { error: MeshError }
);

const UTF8 = new TextDecoder();
const EXAMPLE = 'Send a JSON object such as {"command": "ping"}.';

const badRequest = (message: string, nextStep: string = EXAMPLE): MeshError =>
  new MeshError('bad_request', message, { nextStep });

export function requestTooLarge(): MeshError {
  return badRequest(`The request is over ${LIMITS.requestBytes / 1024} KiB.`);
}

export function decodeRequest(bytes: Uint8Array): DecodedRequest {
  const text = UTF8.decode(bytes);
  if (bytes.length > LIMITS.requestBytes) {
    // Not worth parsing, but the sender still deserves its error.
    const replyTo = /"reply_to"\s{0,8}:\s{0,8}"([^"\\]{1,255})"/.exec(text)?.[1];
    return { replyTo, command: null, error: requestTooLarge() };
  }
  const body = parseJson(text);
  if (!isRecord(body)) {
    const error = badRequest(body === undefined ? 'The request is not JSON.' : 'The request is not a JSON object.');
    return { replyTo: undefined, command: null, error };
  }
  const replyTo = body.reply_to === null || body.reply_to === '' ? undefined : body.reply_to;
  const command = typeof body.command === 'string' ? body.command.slice(0, 64) : null;
  const request = readEnvelope(body, command);
  return request instanceof MeshError ? { replyTo, command, error: request } : { replyTo, command, request };
}

function readEnvelope(body: Record<string, unknown>, command: string | null): Request | MeshError {
  if (isDeeperThan(body, LIMITS.requestDepth))
    return badRequest(`The request is nested deeper than ${LIMITS.requestDepth} levels.`);
  if (!command) return badRequest('"command" must be the name of a command.');
  if (!isCommandName(command)) {
    const meant = likelyMeant(command, COMMAND_NAMES);
    return new MeshError('unknown_command', `There is no command ${JSON.stringify(command)}.`, {
      nextStep: meant ? `Did you mean ${meant}?` : `Use one of: ${COMMAND_NAMES.join(', ')}.`,
    });
  }
  const id = typeof body.id === 'number' ? String(body.id) : (body.id ?? undefined);
  if (id !== undefined && (typeof id !== 'string' || id === '' || id.length > LIMITS.idChars))
    return badRequest(`"id" must be text of 1 to ${LIMITS.idChars} characters.`, 'Use a random id, or leave it out.');
  const source = body.source ?? undefined;
  if (source !== undefined && typeof source !== 'string')
    return badRequest('"source" must be text.', 'Give your own name, or leave it out.');
  return { command, params: body.params ?? {}, body, id, source: source?.slice(0, 64) };
}

/**
 * Checks a request's params, which bots also put at the top level. Null counts as absent.
 * An unknown one is ignored, unless it looks like a misspelling.
 */
export function readParams<Name extends CommandName>(
  command: Name,
  params: unknown,
  body: Record<string, unknown> = {},
): Params<Name> {
  if (!isRecord(params)) throw badRequest('"params" must be a JSON object.');
  const schema = commands[command].params;
  const known = Object.keys(schema.shape);
  for (const key of Object.keys(params)) {
    const meant = known.includes(key) ? undefined : likelyMeant(key, known);
    if (meant) throw badRequest(`${command} has no param ${JSON.stringify(key)}.`, `Did you mean ${meant}?`);
  }
  if (commands[command].effect !== 'reads') refuseUnheardDryRun(command, known, { ...body, ...params });
  const given = Object.fromEntries(known.map((key) => [key, params[key] ?? body[key] ?? undefined]));
  const contested = known.find((key) => (body[key] ?? given[key]) !== given[key]);
  if (contested)
    throw badRequest(`${contested} has one value in params and another at the top level.`, 'Give it once.');
  if (known.includes('confirm') && given.confirm !== true)
    throw new MeshError(
      'confirm_required',
      `${command} stops the gateway, so it must be confirmed. Nothing was changed.`,
      {
        nextStep: 'Add --confirm, or send "confirm": true (the JSON boolean) in params.',
      },
    );
  const parsed = schema.safeParse(given);
  if (parsed.success) return parsed.data as Params<Name>;
  const faults = parsed.error.issues.map((issue) => `${issue.path.join('.')}: ${issue.message}`);
  throw badRequest(`${faults.join('; ')}.`, `See: cpr ${command} --help`);
}

/** Ignoring a dry run would turn a question into a deed. */
function refuseUnheardDryRun(command: CommandName, known: string[], given: Record<string, unknown>): void {
  const key = Object.keys(given).find(
    (typed) => given[typed] && !known.includes(typed) && likelyMeant(typed, ['dry_run']),
  );
  if (key === undefined) return;
  if (known.includes('dry_run'))
    throw badRequest(`${command} has no param ${JSON.stringify(key)}.`, 'Did you mean dry_run?');
  throw badRequest(`${command} has no dry run. Nothing was changed.`, `Leave out ${key} to run it for real.`);
}
