import { parseReply, readReply, type Reading } from '@agent-cpr/client';
import { EXIT, exitStatusOf, isRecord, MeshError, type CommandName } from '@agent-cpr/protocol';

/** How one command ended for one agent. */
export interface Outcome {
  agent: string;
  reading: Reading;
  /** The reply as it came, or a failure in the same form. */
  json: string;
  exitStatus: number;
  tookMs: number;
}

export function answered(agent: string, command: CommandName, text: string, tookMs: number): Outcome {
  const reply = parseReply(agent, text);
  const reading = readReply(command, reply);
  const isDone = reading.kind === 'result' || (reading.kind === 'foreign' && reading.ok);
  const exitStatus = isDone && !isUnhealthy(command, 'result' in reply && reply.result) ? EXIT.done : EXIT.failed;
  return { agent, reading, json: text.trim(), exitStatus, tookMs };
}

export function unanswered(agent: string, command: CommandName, error: MeshError): Outcome {
  const json = JSON.stringify({ ok: false, agent, command, error: error.toBody() });
  return { agent, reading: { kind: 'error', error }, json, exitStatus: exitStatusOf(error.code), tookMs: 0 };
}

export function skipped(agent: string, command: CommandName, failedAgent: string): Outcome {
  return unanswered(
    agent,
    command,
    new MeshError('skipped', `Left alone, because ${command} failed on ${failedAgent}.`),
  );
}

/** Reads loosely, so that a state which only another version of the daemon knows still counts. */
function isUnhealthy(command: CommandName, result: unknown): boolean {
  if (!isRecord(result)) return false;
  const { gateway, servers } = result;
  if (command === 'status') return isRecord(gateway) && 'state' in gateway && gateway.state !== 'running';
  return command === 'check-mcp' && Array.isArray(servers) && servers.some((one) => isRecord(one) && one.ok === false);
}
