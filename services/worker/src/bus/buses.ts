import { MeshError } from '@agent-cpr/protocol';
import type { SessionBus } from './session-bus.ts';

/** The a2a projects that this worker keeps. */
export class Buses {
  /** The name must be new for each session, and hold no / or \. Needs neither NATS nor the orchestrator. */
  forSession(name: string): Promise<SessionBus> {
    return Promise.reject(new MeshError('failed', `This worker cannot keep the bus ${name}.`));
  }
}
