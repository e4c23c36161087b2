import {
  DOOR_LOGIN,
  DOOR_VARIABLE,
  messagesWhere,
  SUPERVISOR,
  SUPERVISOR_LOGIN,
  type BusEngine,
  type BusMessage,
  type BusParams,
} from '@agent-cpr/teams';
import { openDoor, type Door } from './door.ts';

const MESSAGES_AT_ONCE = 200;

export interface BusActivity {
  /** Sent through the door, and so by members. */
  messages: number;
  /** ISO time. */
  lastMessageAt: string | undefined;
}

/** A session's bus, as its supervisor uses it. */
export interface SessionBus {
  readonly name: string;
  /** Creates or updates an agent. An update keeps the fields not given, and sets its status to active. */
  register(agent: Omit<BusParams<'register'>, 'upsert'>): void;
  /** Sends as the agent `supervisor`, to an agent or to `all`. Returns the message's number. */
  post(to: string, body: string, priority?: number): number;
  /** Returns the variables for members: A2A_DOOR and A2A_PROJECT. */
  openDoor(): Promise<Record<string, string>>;
  activity(): BusActivity;
  /** What members have sent after message number `afterId`, oldest first, and at most 200. */
  messagesAfter(afterId: number): BusMessage[];
  /** Closes the door. The bus stays as history, and this object can read it for a minute more. */
  close(): Promise<void>;
}

export function sessionBus(engine: BusEngine, db: string, onClosed: () => void): SessionBus {
  const caller = { login: SUPERVISOR_LOGIN };
  let door: Promise<Door> | undefined;
  const register: SessionBus['register'] = (agent) => void engine.run('register', { ...agent, upsert: true }, caller);
  register({ id: SUPERVISOR, role: SUPERVISOR });
  return {
    name: engine.project,
    register,
    post: (to, body, priority) => engine.run('send', { from: SUPERVISOR, to, body, priority }, caller).id,
    async openDoor() {
      const { address } = await (door ??= openDoor(engine, db));
      return { [DOOR_VARIABLE]: address, A2A_PROJECT: engine.project };
    },
    activity: () => activityOf(engine),
    messagesAfter(afterId) {
      const from = { after: afterId, taken: 0 };
      return messagesWhere(engine.context(caller.login), ['login = ?', DOOR_LOGIN], from, MESSAGES_AT_ONCE).items;
    },
    async close() {
      await door?.then((opened) => opened.close()).catch(() => undefined);
      door = undefined;
      onClosed();
    },
  };
}

function activityOf(engine: BusEngine): BusActivity {
  const { store } = engine.context(SUPERVISOR_LOGIN);
  const lastS = store.number('SELECT door_message_at FROM bus');
  return {
    messages: store.number('SELECT door_messages FROM bus'),
    lastMessageAt: lastS ? new Date(lastS * 1000).toISOString() : undefined,
  };
}
