import {
  isCommandName,
  isName,
  LIMITS,
  MeshError,
  NAME_RULE,
  readParams,
  requestTooLarge,
  requireAgentName,
  UNPROVEN,
} from '@agent-cpr/protocol';
import type { CallOptions } from './client.ts';
import { ROUTES } from './routes.ts';

/** Params are checked here as well as by the daemon, because an older daemon may not check them. */
export function checkCall(
  agent: string,
  command: string,
  params: unknown,
  { timeoutMs, id, via, sender }: CallOptions,
): void {
  requireAgentName(agent);
  if (!isCommandName(command)) throw new MeshError('usage', `There is no command ${JSON.stringify(command)}.`);
  if (timeoutMs !== undefined && !(timeoutMs >= 1)) throw new MeshError('usage', 'timeoutMs must be 1 or more.');
  if (id !== undefined && (id === '' || id.length > LIMITS.idChars))
    throw new MeshError('usage', `An id has 1 to ${LIMITS.idChars} characters.`);
  if (via !== undefined && !ROUTES.includes(via))
    throw new MeshError('usage', `via must be one of ${ROUTES.join(', ')}.`);
  if (sender !== undefined && sender !== UNPROVEN && !isName(sender))
    throw new MeshError('usage', `A sender is ${NAME_RULE}.`);
  readParams(command, params);
  if (Buffer.byteLength(JSON.stringify(params)) > LIMITS.requestBytes) throw requestTooLarge();
}
