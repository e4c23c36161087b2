import type { CommandName, RequestMessage } from '@agent-cpr/protocol';

export interface Call {
  agent: string;
  request: RequestMessage & { command: CommandName };
  timeoutMs: number;
  /** The caller chose the wait, so a daemon that is merely silent gets all of it. */
  isPatient: boolean;
  /** Whether carrying it out changes something, so that a lost reply leaves the outcome open. */
  mutates: boolean;
  /** For `--as`. Over NATS the login decides who sends. */
  sender?: string;
}

/** One way to reach daemons. */
export interface Transport {
  /** Returns the text of the reply, or throws a MeshError that says why none came. */
  send(call: Call): Promise<string>;
  close(): Promise<void>;
}
