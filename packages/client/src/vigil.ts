import type { Exchange } from '@agent-cpr/bus';
import { isRecord, parseJson } from '@agent-cpr/protocol';
import type { Unanswered } from './unanswered.ts';

/** A daemon that is only reconnecting is back within this many pings. */
const ABSENCES_MAX = 3;
/** A daemon answers pings during any command, so this much silence means that it is frozen or cut off. */
const SILENCE_MAX_MS = 30_000;

/** What the pings sent during one slow call have shown. Times count from when the call was sent. */
export interface Vigil {
  absences: number;
  heardAtMs: number;
}

export interface Probe {
  outcome: Exchange;
  sentAtMs: number;
  endedAtMs: number;
}

/** Decides from one more ping whether the call's reply can still come. */
export function judgeProbe(vigil: Vigil, probe: Probe, isPatient: boolean): Vigil | Unanswered {
  const { outcome, sentAtMs, endedAtMs } = probe;
  switch (outcome.kind) {
    case 'disconnected':
      return { kind: 'disconnected' };
    case 'no_responders':
      return vigil.absences + 1 >= ABSENCES_MAX ? { kind: 'daemon_left' } : { ...vigil, absences: vigil.absences + 1 };
    case 'timeout': {
      const forMs = endedAtMs - vigil.heardAtMs;
      return !isPatient && forMs >= SILENCE_MAX_MS ? { kind: 'silent', forMs } : vigil;
    }
    case 'refused':
      return vigil;
    case 'reply':
      return isYoungerThan(outcome.text, sentAtMs)
        ? { kind: 'daemon_restarted' }
        : { absences: 0, heardAtMs: endedAtMs };
  }
}

function isYoungerThan(pong: string, ageMs: number): boolean {
  const reply = parseJson(pong);
  const uptimeS = isRecord(reply) && isRecord(reply.result) ? reply.result.uptime_s : undefined;
  // Uptime comes in whole seconds.
  return typeof uptimeS === 'number' && (uptimeS + 1) * 1000 < ageMs;
}
