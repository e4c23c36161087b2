import { respond, type Heard } from '../client/responder.ts';
import { startNats } from '../support/nats.ts';
import { account } from '../support/processes.ts';

/** A user, and a server on which `answer` speaks for each of `agents`. */
export async function scriptedMesh(agents: string[], answer: (heard: Heard) => unknown) {
  const nats = await startNats();
  const peer = await nats.client();
  const heard: Heard[] = [];
  for (const agent of agents) await respond(peer, `agents.cpr.${agent}`, (one) => (heard.push(one), answer(one)));
  const user = account({ NATS_URL: nats.url });
  const json = async (...args: string[]) => {
    const { status, stdout, stderr } = await user.cpr(...args, '--json');
    return { status, stderr, value: JSON.parse(stdout) };
  };
  /** The requests, without the pings that accompany a slow one. */
  const requests = () => heard.filter(({ body }) => body.command !== 'ping');
  return { ...user, nats, json, requests };
}
