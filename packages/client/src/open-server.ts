import { deniedToStrangers } from '@agent-cpr/bus';
import { OPERATOR, type Config } from '@agent-cpr/config';
import { MeshError, messageOf } from '@agent-cpr/protocol';

/** What a stranger must not be able to call, and what would follow. */
export const RISKS = {
  worker: { verb: 'apply', unit: 'job', harm: 'define a job without a login, and so run commands on this host' },
  bridge: {
    verb: 'send-task',
    unit: 'turn',
    harm: "send a message without a login, in anyone's name, and so direct this agent",
  },
  gate: { verb: undefined, unit: 'request', harm: "publish through this gate without a login, in anyone's name" },
} as const;
export type ServiceKind = keyof typeof RISKS;

/** What is sent has no reply subject, so an orchestrator ignores it. */
export async function letsStrangersCall(
  kind: ServiceKind,
  { nats, name, allow = {} }: Config,
  server: string,
): Promise<boolean> {
  const { jobSubjects, opsSubjects } = await import('@agent-cpr/calls');
  const url = nats.servers.find((one) => one.endsWith(`//${server}`)) ?? `nats://${server}`;
  const senders = new Set([OPERATOR, name, ...Object.keys(allow).filter((sender) => !sender.includes('*'))]);
  const { verb } = RISKS[kind];
  const rights = [...senders].map((sender) => ({
    subject: verb ? jobSubjects.call(verb, sender) : opsSubjects.gate(name, sender),
    body: '',
  }));
  try {
    return (await deniedToStrangers(url, nats, rights, { label: `agent-cpr ${kind} ${name}` })).length < rights.length;
  } catch (error) {
    // A server that wants a client certificate turns a stranger away before any login.
    if (nats.cert && /certificate required|bad certificate|handshake failure/i.test(messageOf(error))) return false;
    throw error;
  }
}

export function openServerError(kind: ServiceKind, { nats }: Config): MeshError {
  return new MeshError('config', `The NATS server at ${nats.servers.join(', ')} lets anyone ${RISKS[kind].harm}.`, {
    nextStep:
      'Use a server with keys: `cpr up` starts one for this host, and `cpr init` writes one for a fleet. ' +
      'On a server of your own, require a login, and deny publishing to "mesh.>" to its no_auth_user. ' +
      `To accept the risk, start the ${kind} with --insecure.`,
  });
}
