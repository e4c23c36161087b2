import { randomUUID } from 'node:crypto';
import { isAtRest, type CallInput } from '@agent-cpr/calls';
import { ownProgram } from '@agent-cpr/proc';
import { expect } from 'vitest';
import { jobMesh } from './jobs.ts';
import { account } from './processes.ts';
import { eventually } from './scratch.ts';

type Settings = Record<string, unknown>;
type Draft = Partial<CallInput<'send-task'>>;

/** A store and an orchestrator, to which bridges are added. `user.cpr(...)` reaches it as the operator. */
export async function bridgeMesh({ config = {} as Settings } = {}) {
  const mesh = await jobMesh({ config, worker: false });
  const peer = async (name: string) => (await mesh.call('peers', {})).peers.find((one) => one.name === name);

  /** A bridge in an account of its own, which echoes unless `bridge` names a backend. `url` is its endpoint's. */
  const startBridge = async (
    name = 'clomp',
    bridge: Settings = {},
    { user = account(), more = {} as Settings, env = {} as Record<string, string> } = {},
  ) => {
    mesh.configure(user, { ...config, name, bridge: { backend: { command: 'cat' }, ...bridge }, ...more });
    const started = user.start(ownProgram('bridge'), { env });
    await started.printed('The orchestrator knows this bridge');
    const kill = async () => {
      started.child.kill('SIGKILL');
      await started.ended;
    };
    return { ...started, user, url: (await peer(name))?.url as string, kill };
  };

  const send = (to: string, text: string, draft: Draft = {}, sender = 'operator') =>
    mesh.call('send-task', { to, text, id: randomUUID(), ...draft }, sender);
  /** The task, once it has ended or waits for input. */
  const atRest = (task: string, sender = 'operator') =>
    eventually(async () => {
      const now = await mesh.call('get-task', { task, wait_ms: 1000 }, sender);
      expect(now.state).toSatisfy(isAtRest);
      return now;
    });
  const ask = async (to: string, text: string, draft: Draft = {}, sender = 'operator') =>
    atRest((await send(to, text, draft, sender)).task, sender);

  return { ...mesh, startBridge, peer, send, atRest, ask };
}

export type BridgeMesh = Awaited<ReturnType<typeof bridgeMesh>>;
