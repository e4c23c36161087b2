import type { Globals } from './globals.ts';
import { warn } from './output.ts';

/** Root has a config, keys and services of its own, which whoever typed sudo seldom means. */
export function warnOfSudo(globals: Globals): void {
  const { SUDO_USER: user = 'root' } = process.env;
  if (process.getuid?.() !== 0 || user === 'root') return;
  warn(globals, [`Under sudo this ran as root, not as ${user}. Unless the gateway runs as root, run it without sudo.`]);
}
