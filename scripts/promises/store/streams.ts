import { jetstream, jetstreamManager, type StreamConfig } from '@nats-io/jetstream';
import type { NatsConnection } from '@nats-io/transport-node';

// A server's own files hold the time of each record, so the server would drop the history once it is 30 days old.
// A store keeps the exact records instead, with their sequence numbers and their streams' settings.

type Line = { stream: StreamConfig } | { seq: number; subject: string; data: string };

/** JSON lines: each stream, and then its records. */
export async function dumpStreams(connection: NatsConnection): Promise<string> {
  const { streams } = await jetstreamManager(connection);
  const lines: Line[] = [];
  for await (const { config, state } of streams.list()) {
    lines.push({ stream: config });
    for (let seq = Math.max(state.first_seq, 1); seq <= state.last_seq; seq += 1) {
      const message = await streams.getMessage(config.name, { seq });
      if (message) lines.push({ seq, subject: message.subject, data: message.string() });
    }
  }
  return lines.map((line) => `${JSON.stringify(line)}\n`).join('');
}

export async function loadStreams(connection: NatsConnection, dump: string): Promise<void> {
  const options = { timeout: 30_000 };
  const { streams } = await jetstreamManager(connection, options);
  const client = jetstream(connection, options);
  for (const text of dump.trim().split('\n')) {
    const line = JSON.parse(text) as Line;
    if ('stream' in line) await streams.add(line.stream);
    // A gap is a record that was replaced, so writing again makes the same gap.
    else while ((await client.publish(line.subject, line.data)).seq < line.seq);
  }
}
