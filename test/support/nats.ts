import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { findSystemProgram } from '@agent-cpr/proc';
import { connect, type NodeConnectionOptions } from '@nats-io/transport-node';
import { expect, onTestFinished } from 'vitest';
import { eventually, freePort, scratch, write } from './scratch.ts';

/** A real nats-server on loopback, which ends with the test. */
export async function startNats({ config = '', port = 0 } = {}) {
  port ||= await freePort();
  const url = `nats://127.0.0.1:${port}`;
  const file = write(join(scratch(), 'nats.conf'), `listen: "127.0.0.1:${port}"\n${config}`);
  const server = spawn(findSystemProgram('nats-server') ?? 'nats-server', ['-c', file], {
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  const exited = once(server, 'exit');
  const stop = async () => {
    server.kill('SIGKILL');
    await exited;
  };
  onTestFinished(stop);
  let log = '';
  server.stderr.on('data', (chunk) => (log += chunk));
  await eventually(() => expect(log).toContain('Server is ready'));

  /** The official client, as any other program would use it. */
  const client = async (options: NodeConnectionOptions = {}) => {
    const connection = await connect({ servers: url, ...options });
    onTestFinished(() => connection.close());
    return connection;
  };
  return { url, port, file, pid: server.pid!, stop, client };
}
