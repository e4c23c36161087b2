import { subjects } from '@agent-cpr/protocol';
import { createInbox } from '@nats-io/transport-node';
import type { Mesh } from './mesh.ts';

/** It has `ok`, so that its echo passes the same check as a real reply. */
const PING = Buffer.from(JSON.stringify({ ok: true, command: 'ping', params: {}, source: 'bench' }));
const SUCCESS = Buffer.from('{"ok":true');
const STALL_MS = 30_000;

const isSuccess = (reply: Uint8Array): boolean => SUCCESS.every((byte, index) => reply[index] === byte);

/** One ping by ordinary request. Resolves to true, or throws. */
export async function pingOnce({ connection }: Mesh, agent: string): Promise<true> {
  const reply = await connection.request(subjects.recovery(agent), PING, { timeout: STALL_MS });
  if (isSuccess(reply.data)) return true;
  throw new Error(`${agent} did not take a ping: ${reply.string()}`);
}

/**
 * Sends `count` pings, `inFlight` at a time, and checks every reply. It uses publish and subscribe, since
 * request() costs the sender more than a ping costs the responder, which would make all responders look alike.
 */
export function sendPings({ connection }: Mesh, agent: string, count: number, inFlight: number): Promise<void> {
  const [subject, reply] = [subjects.recovery(agent), createInbox()];
  let [sent, answered] = [0, 0];
  const send = (): void => {
    if (sent++ < count) connection.publish(subject, PING, { reply });
  };
  return new Promise((resolve, reject) => {
    const stall = setTimeout(() => reject(new Error(`${agent} answered ${answered} of ${count} pings.`)), STALL_MS);
    connection.subscribe(reply, {
      max: count,
      callback: (error, message) => {
        if (error ?? !isSuccess(message.data))
          reject(error ?? new Error(`${agent} did not take a ping: ${message.string()}`));
        else if (++answered < count) {
          if (answered % 1000 === 0) stall.refresh();
          send();
          return;
        }
        clearTimeout(stall);
        resolve();
      },
    });
    for (let started = 0; started < inFlight; started++) send();
  });
}
