import type { Config } from '@agent-cpr/config';
import { decodeRequest, EXIT, LIMITS } from '@agent-cpr/protocol';
import { createLog } from '@agent-cpr/runtime';
import { openAgent } from '../agent.ts';
import { createHandlers } from '../handlers.ts';
import { RepairQueue } from '../repairs/queue.ts';
import { Dispatcher } from './dispatcher.ts';

/** The sender of a `--once` request that has no `--as`. */
const LOCAL_SENDER = 'local';

/** Serves the one request on stdin, with the daemon's handlers and lock. Returns the exit status. */
export async function serveOnce(config: Config, sender: string | undefined): Promise<number> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of process.stdin as AsyncIterable<Buffer>) {
    chunks.push(chunk);
    size += chunk.length;
    if (size > LIMITS.requestBytes) break;
  }
  const agent = openAgent(config);
  const dispatcher = new Dispatcher(
    agent,
    createHandlers(agent, new RepairQueue(agent, 'once')),
    createLog({ agent: config.name }, agent.secrets, 'silent'),
  );
  const reply = await dispatcher.dispatch(decodeRequest(Buffer.concat(chunks)), sender ?? LOCAL_SENDER, {
    owner: sender === undefined,
    arrivedMs: Math.floor(performance.timeOrigin),
  });
  await agent.events.settled();
  await new Promise((resolve) => process.stdout.on('error', resolve).write(`${JSON.stringify(reply)}\n`, resolve));
  return reply.ok ? EXIT.done : EXIT.failed;
}
