import { feedWatchdog, notifyReady } from '@agent-cpr/proc';
import { EXIT, exitStatusOf, MeshError, messageOf, nextStepOf } from '@agent-cpr/protocol';
import type { Logger } from './log.ts';

export interface Lifetime {
  /** Aborts on SIGTERM or SIGINT, or when the service ends itself. */
  stopping: AbortController;
  /** Resolves with the reason for that. */
  stopped: Promise<unknown>;
}

/** Makes this process a service: it stops in good order, and a stray rejection is logged rather than fatal. */
export function beginLifetime(log: Logger): Lifetime {
  const stopping = new AbortController();
  const stopped = new Promise<unknown>((resolve) =>
    stopping.signal.addEventListener('abort', () => resolve(stopping.signal.reason)),
  );
  // Once each, so that a second signal ends the process at once.
  for (const signal of ['SIGTERM', 'SIGINT']) process.once(signal, () => stopping.abort(signal));
  process.on('unhandledRejection', (error) => log.error(`Unexpected failure: ${messageOf(error)}`));
  return { stopping, stopped };
}

/** Tells systemd, if this is a unit, that the service is ready, and feeds its watchdog from now on. */
export function reportReady(log: Logger, status: string): void {
  const unheard = (error: unknown): void => log.error(`Could not reach systemd: ${messageOf(error)}`);
  notifyReady(status, unheard);
  feedWatchdog(unheard);
}

export function exitWithError(program: string, error: unknown): never {
  const nextStep = nextStepOf(error);
  process.stderr.write(`${program}: ${messageOf(error)}\n${nextStep ? `${nextStep}\n` : ''}`);
  process.exit(error instanceof MeshError ? exitStatusOf(error.code) : EXIT.failed);
}
