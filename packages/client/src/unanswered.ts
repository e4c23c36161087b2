import { formatDuration, MeshError } from '@agent-cpr/protocol';
import type { Call } from './transport.ts';

/** Why a request got no reply. */
export type Unanswered =
  /** The request was not delivered. */
  | { kind: 'no_responders' | 'not_connected' }
  | { kind: 'refused'; reason: string }
  /** It may have been. */
  | { kind: 'timeout' | 'disconnected' | 'daemon_left' | 'daemon_restarted' }
  | { kind: 'silent'; forMs: number };

export function unansweredError(why: Unanswered, call: Call, server: string): MeshError {
  const { agent, request } = call;
  const checkServer = 'Check that the NATS server runs and can be reached, then try again.';
  const checkDaemon = `On ${agent}'s host, see \`systemctl --user status agent-cpr\``;
  const afterSending = (code: 'no_server' | 'no_daemon' | 'timeout', message: string, nextStep: string): MeshError =>
    new MeshError(code, message, { nextStep: call.mutates ? outcomeIsOpen(call, code) : nextStep });

  switch (why.kind) {
    case 'no_responders':
      return new MeshError('no_daemon', `No daemon named ${agent} is connected to the NATS server at ${server}.`, {
        nextStep: `Check the name with \`cpr fleet\`. ${checkDaemon}, or start a daemon there with \`cpr install\` or \`cpr up\`.`,
      });
    case 'not_connected':
      return new MeshError('no_server', `Not connected to the NATS server at ${server}. Nothing was sent.`, {
        nextStep: checkServer,
      });
    case 'refused':
      return new MeshError('forbidden', `The NATS server at ${server} refused the request: ${why.reason}.`, {
        nextStep: 'Check that --as or nats.sender names this login, and that the server lets it use that subject.',
      });
    case 'disconnected':
      return afterSending('no_server', `Lost the NATS server at ${server} while waiting for ${agent}.`, checkServer);
    case 'daemon_left':
    case 'daemon_restarted': {
      const what = why.kind === 'daemon_left' ? 'went away' : 'was restarted';
      return afterSending(
        'no_daemon',
        `${agent}'s daemon ${what} before it answered ${request.command}.`,
        `${checkDaemon}, then try again.`,
      );
    }
    case 'silent':
      return afterSending(
        'timeout',
        `${agent} has answered neither ${request.command} nor a ping for ${formatDuration(why.forMs)}. Its daemon may be frozen, or its host down.`,
        `${checkDaemon}. To wait anyway, give --timeout.`,
      );
    case 'timeout':
      return afterSending(
        'timeout',
        `${agent} did not answer ${request.command} within ${formatDuration(call.timeoutMs)}.`,
        `Its daemon is slow or frozen. Try a longer --timeout. ${checkDaemon}.`,
      );
  }
}

export function outcomeIsOpen({ agent, request }: Call, code: string, via?: string): string {
  const field = request.command === 'hold' || request.command === 'release' ? 'held_until' : 'last_repair';
  const open = code === 'no_daemon' ? 'It may have been carried out, wholly or in part' : 'It may still finish';
  const retry = request.id === undefined ? '' : ` To retry this same request, give --id ${request.id}.`;
  return `${open}: \`cpr status ${agent}${via ? ` --via ${via}` : ''}\` shows the outcome (${field}).${retry}`;
}
