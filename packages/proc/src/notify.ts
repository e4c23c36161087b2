// The generator of the library's declarations sees only the files that are named from its entry.
/// <reference types="./systemd-notify.d.ts" />
import { execFile } from 'node:child_process';
import { findSystemProgram } from './environment.ts';

/** Tells systemd that this service is ready, and what it is doing. Does nothing outside a unit. */
export async function notifyReady(status: string): Promise<void> {
  if (!process.env.NOTIFY_SOCKET) return;
  const { default: notify } = await import('systemd-notify');
  await notify({ ready: true, status });
}

/** Feeds systemd's watchdog from the event loop, so that a blocked loop gets this service restarted. */
export function feedWatchdog(onFailure: (error: Error) => void): void {
  const periodMs = Number(process.env.WATCHDOG_USEC) / 1000;
  if (!process.env.NOTIFY_SOCKET || !(periodMs > 0)) return;
  // The systemd-notify package cannot send WATCHDOG, and Node has no Unix datagram sockets.
  const program = findSystemProgram('systemd-notify') ?? 'systemd-notify';
  setInterval(() => {
    execFile(program, ['WATCHDOG=1'], { timeout: Math.ceil(periodMs) }, (error) => {
      if (error) onFailure(error);
    });
  }, periodMs / 3).unref();
}
