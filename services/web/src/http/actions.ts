import type { Client } from '@agent-cpr/client';
import { formatDuration, MeshError, messageOf } from '@agent-cpr/protocol';
import type { Logger } from '@agent-cpr/runtime';
import type { Order } from './requests.ts';

/** Whoever carries an action out records it in the mesh's events. The log adds the address that it came from. */
export async function act(client: Client, order: Order, log: Logger): Promise<string> {
  log.info({ order }, 'An action was asked for.');
  try {
    const message = await carryOut(client, order);
    log.info({ order, outcome: 'ok' }, message);
    return message;
  } catch (error) {
    log.warn({ order, outcome: error instanceof MeshError ? error.code : 'failed' }, messageOf(error));
    throw error;
  }
}

async function carryOut(client: Client, order: Order): Promise<string> {
  switch (order.action) {
    case 'restart': {
      const { new_pid, warnings } = await client.restartGateway(order.agent, { confirm: true });
      return [`Restarted the gateway of ${order.agent}. Its pid is now ${new_pid}.`, ...warnings].join(' ');
    }
    case 'hold':
      await client.hold(order.agent, { for: `${order.for}ms` });
      return `${order.agent} will not be healed for ${formatDuration(order.for)}.`;
    case 'release':
      await client.release(order.agent);
      return `${order.agent} is no longer held.`;
    case 'run': {
      const { run, outcome, reason } = await client.cron.run(order.job);
      return `Run ${run} of ${order.job} is ${outcome}.${reason ? ` ${reason}` : ''}`;
    }
    case 'pause':
      await client.cron.pause(order.job);
      return `Paused ${order.job}.`;
    case 'resume':
      await client.cron.resume(order.job);
      return `Resumed ${order.job}.`;
    case 'ack':
      await client.ops.ack(order.id, order.for, order.why);
      return order.for > 0 ? `Acknowledged for ${formatDuration(order.for)}.` : 'It is no longer acknowledged.';
    case 'halt': {
      const { unconfirmed } = await client.cron.halt({ reason: order.reason });
      if (unconfirmed.length === 0) return 'The mesh is halted.';
      return `The mesh is halted, but runs may go on at ${unconfirmed.join(', ')}, which did not confirm it.`;
    }
    case 'unhalt':
      return (await client.cron.unhalt()).was_halted ? 'The halt has ended.' : 'The mesh was not halted.';
  }
}
