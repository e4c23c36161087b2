import { execFile } from 'node:child_process';
import { findSystemProgram } from './environment.ts';

const READY_WAIT_MS = 60_000;

type OnFailure = (error: Error) => void;

/** Tells systemd that this service is ready, and what it is doing. Does nothing outside a unit. */
export function notifyReady(status: string, onFailure: OnFailure): void {
  if (process.env.NOTIFY_SOCKET)
    notify(['--ready', `--pid=${process.pid}`, `--status=${status}`], READY_WAIT_MS, onFailure);
}

/** Feeds systemd's watchdog from the event loop, so that a blocked loop gets this service restarted. */
export function feedWatchdog(onFailure: OnFailure): void {
  const periodMs = Number(process.env.WATCHDOG_USEC) / 1000;
  if (!process.env.NOTIFY_SOCKET || !(periodMs > 0)) return;
  setInterval(() => notify(['WATCHDOG=1'], Math.ceil(periodMs), onFailure), periodMs / 3).unref();
}

/** Through systemd's own program, since Node has no Unix datagram sockets. */
function notify(args: string[], timeoutMs: number, onFailure: OnFailure): void {
  try {
    execFile(findSystemProgram('systemd-notify') ?? 'systemd-notify', args, { timeout: timeoutMs }, (error) => {
      if (error) onFailure(error);
    });
  } catch (error) {
    // A fork that fails for want of memory throws.
    onFailure(error as Error);
  }
}
