import { gatewayFindingSchema, GATEWAY_STATES, isRecord, type GatewayFinding, type Result } from '@agent-cpr/protocol';
import type { ForeignReply, Reading } from '../reply.ts';
import type { Attempt, Failure, Knowledge, Request, Sighting } from './types.ts';

/** A reply of any kind, or why none came. */
export type Answer = Reading | { kind: 'no_reply'; error: Failure };

/** What is known once `request` has its answer. */
export function learn(known: Knowledge, request: Request, answer: Answer): Knowledge {
  const next = { ...known, ...learnFrom(known, request, answer) };
  if (answer.kind !== 'no_reply') return next;
  const [via = 'nats', ...routes] = known.routes;
  return {
    ...next,
    routes,
    givenUp: [...known.givenUp, { via, error: answer.error, wasRepair: 'why' in request }],
    isReached: false,
    seen: undefined,
  };
}

function learnFrom(known: Knowledge, request: Request, answer: Answer): Partial<Knowledge> {
  if (request.do === 'restart-gateway') {
    const log = failureOf(answer)?.log;
    return { restart: attemptOf(answer), seen: undefined, log: log?.length ? log : undefined };
  }
  if (request.do === 'kill-session') {
    // A daemon knows an id only from the same sender. To another, the session is simply gone.
    const isGone = known.kill?.outcome === 'lost' && failureOf(answer)?.code === 'not_found';
    return { kill: { ...(isGone ? { outcome: 'ok' } : attemptOf(answer)), session: request.session }, seen: undefined };
  }
  if (answer.kind === 'no_reply') return {};
  const result = answer.kind === 'result' ? answer.result : {};
  switch (request.do) {
    // Even a refusal shows that the route works.
    case 'ping':
      return { isReached: true };
    case 'status':
      return { seen: sightingOf(answer) };
    case 'logs':
      return { log: (result as Partial<Result<'logs'>>).lines ?? [] };
    case 'sessions':
      return { sessions: (result as Partial<Result<'sessions'>>).sessions ?? [] };
  }
}

export function failureOf(answer: Answer): Failure | undefined {
  if (answer.kind === 'no_reply') return answer.error;
  if (answer.kind === 'error') return answer.error.toBody();
  if (answer.kind === 'result' || answer.ok) return undefined;
  return { code: 'failed', message: `The daemon answered: ${JSON.stringify(answer.reply).slice(0, 300)}` };
}

function attemptOf(answer: Answer): Attempt {
  if (answer.kind === 'no_reply') return { outcome: 'lost' };
  const error = failureOf(answer);
  return error ? { outcome: 'failed', error } : { outcome: 'ok' };
}

function sightingOf(answer: Reading): Knowledge['seen'] {
  const refusal = failureOf(answer);
  if (refusal) return { refusal };
  if (answer.kind !== 'result') return foreignSighting(answer.kind === 'foreign' ? answer.reply : {});
  const { gateway, findings, held_until } = answer.result as Result<'status'>;
  return {
    state: gateway.state,
    findings: findings.map(withBlockMarked),
    heldUntil: held_until,
    isForeign: false,
    isService: gateway.kind === 'service',
  };
}

/** A daemon from before `blocks_restart` says it only in words. */
function withBlockMarked(finding: GatewayFinding): GatewayFinding {
  return finding.message.endsWith('would be refused.') ? { blocks_restart: true, ...finding } : finding;
}

/** Takes from another daemon's status only what it says outright: a known state, or whether the gateway runs. */
function foreignSighting(reply: ForeignReply): Sighting {
  const body = isRecord(reply.result) ? reply.result : reply;
  const gateway = isRecord(body.gateway) ? body.gateway : {};
  const runs = [gateway.running, gateway.alive, body.gateway_running, body.gateway_alive].find(
    (flag) => typeof flag === 'boolean',
  );
  const said = GATEWAY_STATES.find((state) => state === gateway.state);
  // A state copied from the gateway's own file still says running after a crash.
  const isDown = runs === false && said !== 'stopped' && said !== 'absent';
  const findings = Array.isArray(body.findings) ? (body.findings as unknown[]) : [];
  return {
    state: isDown ? 'dead' : (said ?? (runs ? 'running' : null)),
    findings: findings
      .flatMap((one) =>
        isRecord(one) ? (gatewayFindingSchema.safeParse({ severity: 'warning', ...one }).data ?? []) : [],
      )
      .map(withBlockMarked),
    heldUntil: typeof body.held_until === 'string' ? body.held_until : null,
    isForeign: true,
  };
}
