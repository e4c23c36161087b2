import { connectBus } from '@agent-cpr/bus';
import { outsider, type CallInput, type CallResult, type Verb } from '@agent-cpr/calls';
import { callOrchestrator } from '@agent-cpr/client';
import { callerSettings, haltFile, type Config } from '@agent-cpr/config';
import { statIfPresent } from '@agent-cpr/files';
import { MeshError } from '@agent-cpr/protocol';
import type { Call } from './call-store.ts';

const MESH_WAIT_MS = 3000;

export type AskMesh = <Name extends Verb>(verb: Name, params: CallInput<Name>) => Promise<CallResult<Name>>;

/** Each call has a connection of its own, so there is nothing to close. */
export function dialMesh(config: Config, sender: string): AskMesh {
  return async (verb, params) => {
    const connection = await connectBus(callerSettings(config), { label: 'remote peers', timeoutMs: MESH_WAIT_MS });
    return callOrchestrator(connection, sender, verb, params, MESH_WAIT_MS).finally(() => connection.close());
  };
}

/** With no orchestrator to ask, only a halt of this host is known. */
export async function refuseWhileHalted(config: Config, askMesh: AskMesh): Promise<void> {
  const isHostHalted = (await statIfPresent(haltFile(config.paths.stateDir))) !== undefined;
  if (!isHostHalted && !(await askMesh('status', {}).catch(() => undefined))?.halt) return;
  throw new MeshError('forbidden', `${isHostHalted ? 'This host' : 'The mesh'} is halted. Nothing was sent.`, {
    nextStep: `The operator ends the halt with \`cpr resume${isHostHalted ? ' --local' : ''}\`.`,
  });
}

/** Returns whether the call is now among the mesh's conversations. */
export function keepOnMesh(askMesh: AskMesh, call: Call): Promise<boolean> {
  const { context, state, intent, expected_action, reply_to_task_id, messages, answer, reason, flags } = call;
  const parties = { from: call.sender, to: outsider(call.peer.slice(0, 200)) };
  const times = { created_at: call.created_at, updated_at: call.updated_at };
  const about = { id: call.task, ...parties, ...times, context, state, intent, expected_action, reply_to_task_id };
  return askMesh('record-tasks', { tasks: [{ ...about, messages, answer, reason, flags }] }).then(
    () => true,
    () => false,
  );
}
