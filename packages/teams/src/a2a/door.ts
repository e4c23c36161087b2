import { connect, type Socket } from 'node:net';
import { messageOf, systemCodeOf } from '@agent-cpr/protocol';
import { DOOR_VARIABLE, parseDoor } from '../bus/addresses.ts';
import { BUS_LIMITS } from '../bus/limits.ts';
import { Failure } from './failure.ts';
import type { Attempt, Route } from './route.ts';

const REPLY_CHARS_MAX = 2 * BUS_LIMITS.requestBytes;

/** The way in for the members of a team session. One connection is kept, since its end gives back what was lent. */
export function doorRoute(value: string): Route {
  const door = parseDoor(value);
  if (!door)
    throw new Failure(
      `${DOOR_VARIABLE} is damaged — keep the value that the team session set, or unset it to use NATS`,
    );
  let socket: Socket | undefined;
  return (request, timeoutMs) => {
    if (!socket || socket.destroyed)
      socket = connect(door.path)
        .setEncoding('utf8')
        .on('error', () => undefined);
    return exchangeLine(socket, JSON.stringify({ ...request, token: door.token }), timeoutMs);
  };
}

function exchangeLine(socket: Socket, line: string, timeoutMs: number): Promise<Attempt> {
  return new Promise((resolve) => {
    let text = '';
    const settle = (attempt: Attempt): void => {
      clearTimeout(timer);
      socket.off('data', onData).off('close', onClose);
      if ('miss' in attempt) socket.destroy();
      resolve(attempt);
    };
    const onData = (piece: string): void => {
      text += piece;
      if (piece.includes('\n') || text.length > REPLY_CHARS_MAX) settle({ text });
    };
    const onClose = (): void => settle(missOf(socket.errored));
    const timer = setTimeout(settle, timeoutMs, { miss: "the team session's worker does not answer", isAbsent: false });
    socket.on('data', onData).on('close', onClose).write(`${line}\n`);
  });
}

function missOf(error: Error | null): Attempt {
  if (systemCodeOf(error) === 'ECONNREFUSED')
    return {
      miss: `nobody listens at ${DOOR_VARIABLE}: the team session has ended, or its worker has stopped — see: cpr team status`,
      isAbsent: true,
    };
  return { miss: `lost the team session's worker${error ? ` (${messageOf(error)})` : ''}`, isAbsent: false };
}
