import { appendFileSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { localTime } from './clock.ts';
import type { HermesVersion } from './settings.ts';

export type Log = (level: 'INFO' | 'WARNING' | 'ERROR', message: string, sessionId?: string) => void;

/** Writes Hermes' log files in Hermes' line format. */
export function openLog(home: string, version: HermesVersion): Log {
  const folder = join(home, 'logs');
  mkdirSync(folder, { recursive: true });
  const everyLevel = version === '0.11' ? ['agent.log'] : ['agent.log', 'gateway.log'];
  appendFileSync(join(folder, 'errors.log'), '');
  return (level, message, sessionId) => {
    const time = localTime().replace('T', ' ').replace('.', ',');
    const line = `${time} ${level}${sessionId ? ` [${sessionId}]` : ''} gateway.run: ${message}\n`;
    for (const name of level === 'INFO' ? everyLevel : [...everyLevel, 'errors.log'])
      appendFileSync(join(folder, name), line);
  };
}
