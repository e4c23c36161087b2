import { announce, listen, routeReply, type Incoming } from '@agent-cpr/bus';
import { gateRequestSchema, opsSubjects, type GateReply } from '@agent-cpr/calls';
import { ServiceLine } from '@agent-cpr/client';
import { gateFile, loadGateSettings, openGate, type Gate } from '@agent-cpr/gates';
import { MeshError, messageOf, parseJson, replyErrorOf, VERSION } from '@agent-cpr/protocol';
import type { Service, ServiceEvents } from '@agent-cpr/runtime';
import { Retries } from './retries.ts';

export async function startGate(service: Service): Promise<ServiceEvents> {
  const { name, paths } = service.config;
  const line = new ServiceLine('gate', service);
  const gate = await openGate(await loadGateSettings(name, gateFile(paths, name), paths.stateDir), service.stopping);
  const delay = await gate.verify();
  if (delay) service.log.warn(`Nothing is written until it is known that this gate cannot merge. ${delay}`);
  const retries = new Retries(gate, service);
  const answering = new Set<Promise<void>>();
  let stopListening: (() => void) | undefined;
  service.log.info({ version: VERSION, name }, 'Started.');

  const onMessage = ({ subject, data, reply }: Incoming): void => {
    const sender = subject.split('.').at(-1) ?? '';
    const { subject: replyTo } = routeReply(sender, reply, undefined);
    if (replyTo === undefined) return;
    const answered = answer(gate, service, sender, data).then((body) => {
      if (line.connection) announce(line.connection, replyTo, body);
      if (body.ok && body.result.outcome === 'queued') retries.soon();
      answering.delete(answered);
    });
    answering.add(answered);
  };
  const listenAnew = (): void => {
    stopListening?.();
    stopListening = line.connection && listen(line.connection, opsSubjects.gate(name, '*'), onMessage, 'gate');
  };
  return {
    opened: (connection) => line.opened(connection),
    up() {
      // The sender is known only on a server that keeps strangers out, which is tried first.
      stopListening?.();
      void line.up(listenAnew);
    },
    down: () => line.down(),
    async stop() {
      stopListening?.();
      await Promise.all([retries.stop(), ...answering]);
    },
  };
}

async function answer(gate: Gate, { log }: Service, sender: string, data: Uint8Array): Promise<GateReply> {
  try {
    const { data: request, error } = gateRequestSchema.safeParse(parseJson(Buffer.from(data).toString()));
    if (!request)
      throw new MeshError('bad_request', `The request's ${error.issues[0]?.path.join('.') || 'JSON'} is not valid.`, {
        nextStep: 'docs/gates.md lists the requests.',
      });
    const result = await gate.handle(sender, request);
    if (request.op !== 'status') log.info({ sender, op: request.op, ...result }, 'Answered.');
    return { ok: true, result };
  } catch (error) {
    log.warn({ sender }, messageOf(error));
    return { ok: false, error: replyErrorOf(error) };
  }
}
