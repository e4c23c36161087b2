import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { onTestFinished, vi } from 'vitest';

/** A folder that goes when the test ends. */
export function scratch() {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'cpr-test-')));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));
  return folder;
}

export function write(path: string, content: string | Uint8Array, mode?: number) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content, { mode });
  return path;
}

const handedOut = new Set<number>();

/** A free loopback port from this worker's own range, below those that the kernel hands to other sockets. */
export async function freePort(): Promise<number> {
  const port = 12_000 + (Number(process.env.VITEST_POOL_ID ?? 0) % 8) * 2000 + Math.floor(Math.random() * 2000);
  const server = createServer();
  const isFree = await new Promise((resolve) => {
    server.once('error', () => resolve(false)).listen(port, '127.0.0.1', () => server.close(() => resolve(true)));
  });
  if (!isFree || handedOut.has(port)) return freePort();
  handedOut.add(port);
  return port;
}

/** Waits until `check` stops throwing, and returns its value. */
export const eventually = <T>(check: () => T | Promise<T>, timeout = 30_000) =>
  vi.waitFor(check, { timeout, interval: 25 });
