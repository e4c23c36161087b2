import { randomUUID } from 'node:crypto';
import { isRecord, parseJson } from '@agent-cpr/protocol';
import { BUS_LIMITS } from '../bus/limits.ts';
import type { BusOp, BusParams, BusReply, BusResult, Cursor, Page } from '../bus/wire.ts';
import { Failure } from './failure.ts';
import type { Route } from './route.ts';

export type Ask = <Name extends BusOp>(op: Name, params: BusParams<Name>) => Promise<BusResult<Name>>;

const TIMEOUT_MS = BUS_LIMITS.holdMs + 5000;
/** Long enough for a worker or a server to restart. */
const PATIENCE_MS = 15_000;
const RETRY_MS = 100;

/** A request that gets no answer is repeated under the same id, so that it takes effect once. */
export function askerOn(route: Route, project: string | undefined): Ask {
  let wasThere = false;
  return async <Name extends BusOp>(op: Name, params: BusParams<Name>) => {
    const request = { op, params, project, id: randomUUID() };
    if (Buffer.byteLength(JSON.stringify(request)) > BUS_LIMITS.requestBytes)
      throw new Failure(`the request is over ${BUS_LIMITS.requestBytes} bytes — shorten it`);
    for (const deadlineMs = performance.now() + PATIENCE_MS; ;) {
      const attempt = await route(request, TIMEOUT_MS);
      const reply = 'text' in attempt ? readReply<Name>(attempt.text) : undefined;
      wasThere ||= !('miss' in attempt && attempt.isAbsent);
      if (reply?.ok) return reply.result;
      // A worker that was there a moment ago may be restarting.
      const mayPass = reply ? reply.error.code === 'busy' : wasThere;
      if (!mayPass || performance.now() > deadlineMs)
        throw new Failure('miss' in attempt ? attempt.miss : (reply?.error.message ?? ''));
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
  };
}

function readReply<Name extends BusOp>(text: string): BusReply<Name> {
  const reply = parseJson(text);
  if (!isRecord(reply) || !isRecord(reply.ok ? reply.result : reply.error))
    throw new Failure("the answer is not a worker's — check that the worker and a2a are of one version");
  return reply as BusReply<Name>;
}

export async function allPages<Item>(askPage: (cursor?: Cursor) => Promise<Page<Item>>): Promise<Item[]> {
  let page = await askPage();
  const items = [...page.items];
  while (page.next) {
    page = await askPage(page.next);
    items.push(...page.items);
  }
  return items;
}
