import { isRecord, MeshError, parseJson, replyErrorOf } from '@agent-cpr/protocol';
import { BUS_LIMITS, isBusOp, type BusOp, type BusReply, type BusRequest, type BusResult } from '@agent-cpr/teams';

const SENDERS_MAX = 1000;

/** A request whose envelope is sound. Its params are checked by whoever carries it out. */
export type Received = Omit<BusRequest, 'params'> & { params: unknown };

export function readRequest(bytes: Uint8Array): Received {
  if (bytes.length > BUS_LIMITS.requestBytes)
    throw new MeshError('bad_request', `the request is over ${BUS_LIMITS.requestBytes} bytes — send less at once`);
  const body = parseJson(Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString());
  if (!isRecord(body) || typeof body.op !== 'string' || typeof body.id !== 'string' || !/^.{1,64}$/.test(body.id))
    throw new MeshError('bad_request', 'a request is a JSON object with op, params and an id of up to 64 characters');
  if (!isBusOp(body.op))
    throw new MeshError('unknown_command', `the worker does not know '${body.op.slice(0, 64)}' — upgrade it`);
  const text = (value: unknown): string | undefined => (typeof value === 'string' ? value : undefined);
  return { op: body.op, id: body.id, params: body.params, project: text(body.project), token: text(body.token) };
}

export async function replyTo(work: () => Promise<BusResult<BusOp>>): Promise<BusReply> {
  try {
    return { ok: true, result: await work() };
  } catch (error) {
    return { ok: false, error: replyErrorOf(error) };
  }
}

/** The reader that a reply lends messages to, if it may. */
export function borrowerOf({ op, params }: Received, reply: BusReply): string | undefined {
  const hasMessages = op === 'recv' && reply.ok && 'items' in reply.result && reply.result.items.length > 0;
  return hasMessages && isRecord(params) && typeof params.reader === 'string' ? params.reader : undefined;
}

/** Counts each sender's requests, a second at a time. */
export class RequestRate {
  readonly #counts = new Map<string, number>();
  #second = 0;

  check(sender: string, nowMs: number): void {
    const second = Math.floor(nowMs / 1000);
    if (second !== this.#second) this.#counts.clear();
    this.#second = second;
    const count = this.#counts.get(sender) ?? 0;
    if (count >= BUS_LIMITS.requestsPerSecond || this.#counts.size >= SENDERS_MAX)
      throw new MeshError('busy', `over ${BUS_LIMITS.requestsPerSecond} requests in a second — slow down`);
    this.#counts.set(sender, count + 1);
  }
}
