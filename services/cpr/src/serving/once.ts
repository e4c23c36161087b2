import type { Config } from '@agent-cpr/config';
import { readUpTo } from '@agent-cpr/files';
import { decodeRequest, EXIT, LIMITS, requestTooLarge } from '@agent-cpr/protocol';
import { createLog } from '@agent-cpr/runtime';
import { openAgent } from '../agent.ts';
import { createHandlers } from '../handlers.ts';
import { RepairQueue } from '../repairs/queue.ts';
import { Dispatcher } from './dispatcher.ts';

/** The sender of a `--once` request that has no `--as`. */
const LOCAL_SENDER = 'local';

/** Serves the one request on stdin, with the daemon's handlers and lock. Returns the exit status. */
export async function serveOnce(config: Config, sender: string | undefined): Promise<number> {
  const bytes = await readUpTo(process.stdin, LIMITS.requestBytes);
  const request = bytes ? decodeRequest(bytes) : { replyTo: undefined, command: null, error: requestTooLarge() };
  const agent = openAgent(config);
  const dispatcher = new Dispatcher(
    agent,
    createHandlers(agent, new RepairQueue(agent, 'once')),
    createLog({ agent: config.name }, agent.secrets, 'silent'),
  );
  const reply = await dispatcher.dispatch(request, sender ?? LOCAL_SENDER, {
    owner: sender === undefined,
    arrivedMs: Math.floor(performance.timeOrigin),
  });
  await agent.events.settled();
  await new Promise((resolve) => process.stdout.on('error', resolve).write(`${JSON.stringify(reply)}\n`, resolve));
  return reply.ok ? EXIT.done : EXIT.failed;
}
