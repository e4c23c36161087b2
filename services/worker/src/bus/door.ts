import { randomBytes, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type Socket } from 'node:net';
import { MeshError } from '@agent-cpr/protocol';
import {
  BUS_LIMITS,
  DOOR_LOGIN,
  parseDoor,
  type BusEngine,
  type BusOp,
  type BusReply,
  type BusResult,
} from '@agent-cpr/teams';
import { borrowerOf, readRequest, replyTo, RequestRate, type Received } from './requests.ts';

const CONNECTIONS_MAX = 256;
/** Any process on the host can connect, so one that shows no token is not kept. */
const STRANGER_MS = 10_000;
const NEWLINE = 10;

export interface Door {
  /** The value of A2A_DOOR. */
  address: string;
  close(): Promise<void>;
}

interface Room {
  engine: BusEngine;
  /** Where the project is kept, as `a2a project` shows it. */
  db: string;
  token: Buffer;
  rate: RequestRate;
}

/** Lets whoever has the address use this one project, with no NATS key. */
export async function openDoor(engine: BusEngine, db: string): Promise<Door> {
  const address = `agent-cpr-a2a-${randomBytes(12).toString('hex')}:${randomBytes(24).toString('hex')}`;
  const { path = '', token = '' } = parseDoor(address) ?? {};
  const room: Room = { engine, db, token: Buffer.from(token), rate: new RequestRate() };
  const sockets = new Set<Socket>();
  const server = createServer((socket) => {
    sockets.add(socket);
    socket.on('close', () => sockets.delete(socket));
    attend(room, socket);
  });
  server.maxConnections = CONNECTIONS_MAX;
  await once(server.listen(path), 'listening');
  // A failure to accept one connection is that caller's to report.
  server.on('error', () => undefined);
  return {
    address,
    async close() {
      const closed = new Promise((resolve) => server.close(resolve));
      for (const socket of sockets) socket.destroy();
      await closed;
    },
  };
}

function attend(room: Room, socket: Socket): void {
  const gone = new AbortController();
  const caller = { login: DOOR_LOGIN, signal: gone.signal };
  const strangerTimer = setTimeout(() => socket.destroy(), STRANGER_MS);
  let reader: string | undefined;
  const giveBack = (): void => void (reader && room.engine.handle('give-back', { reader }, caller));
  socket.on('error', () => undefined);
  socket.on('close', () => {
    clearTimeout(strangerTimer);
    gone.abort();
    giveBack();
  });
  onEachLine(socket, async (line) => {
    let request: Received | undefined;
    const reply = await replyTo(() => {
      request = readRequest(line);
      checkToken(room, request.token);
      clearTimeout(strangerTimer);
      return carryOut(room, request, gone.signal);
    });
    reader = (request && borrowerOf(request, reply)) ?? reader;
    if (gone.signal.aborted) giveBack();
    return reply;
  });
}

/** One request at a time. A caller that sends too much, or does not take its replies, is cut off. */
function onEachLine(socket: Socket, answer: (line: Buffer) => Promise<BusReply>): void {
  let unread = Buffer.alloc(0);
  let isAnswering = false;
  const drain = async (): Promise<void> => {
    isAnswering = true;
    for (let end = unread.indexOf(NEWLINE); end >= 0 && !socket.destroyed; end = unread.indexOf(NEWLINE)) {
      const line = unread.subarray(0, end);
      unread = unread.subarray(end + 1);
      const text = `${JSON.stringify(await answer(line))}\n`;
      await new Promise((resolve) => socket.write(text, resolve));
    }
    isAnswering = false;
  };
  socket.on('data', (chunk: Buffer) => {
    unread = Buffer.concat([unread, chunk]);
    if (unread.length > 2 * BUS_LIMITS.requestBytes) socket.destroy();
    else if (!isAnswering) void drain();
  });
}

function checkToken({ token }: Room, shown: string = ''): void {
  const bytes = Buffer.from(shown);
  if (bytes.length !== token.length || !timingSafeEqual(bytes, token))
    throw new MeshError('forbidden', 'A2A_DOOR has the wrong token — use the value that the session set');
}

async function carryOut({ engine, db, rate }: Room, request: Received, signal: AbortSignal): Promise<BusResult<BusOp>> {
  const { op, params, id, project = engine.project } = request;
  rate.check(DOOR_LOGIN, performance.now());
  if (project !== engine.project)
    throw new MeshError('forbidden', `this session reaches only project '${engine.project}' — name that one, or none`);
  if (op === 'init') return { project, db };
  if (op === 'project') return { project, db, exists: true };
  if (op === 'clear') throw new MeshError('forbidden', "a member cannot clear its session's bus");
  return engine.handle(op, params, { login: DOOR_LOGIN, requestId: id, signal });
}
