import { existsSync } from 'node:fs';
import { readlink } from 'node:fs/promises';
import { readText } from '@agent-cpr/files';
import { MeshError } from '@agent-cpr/protocol';
import type { Parts } from '../schema.ts';
import type { Shell } from './shell.ts';

export async function collectTimezone(shell: Shell): Promise<string> {
  const asked = await shell.attempt('timedatectl', 'show', '-p', 'Timezone', '--value');
  if (asked.ok && asked.stdout.trim()) return asked.stdout.trim();
  const linked = /.*zoneinfo\/(.+)/.exec(await readlink('/etc/localtime').catch(() => ''))?.[1];
  if (linked) return linked;
  if (!existsSync('/etc/localtime')) return 'UTC';
  const written = (await readText('/etc/timezone', 1024))?.text.trim();
  if (written) return written;
  throw new MeshError('failed', 'Nothing names the time zone.');
}

/** From `ss -Hlntu`. */
export function parsePorts(printed: string): Parts['ports'] {
  const ports = new Map<string, Parts['ports'][number]>();
  for (const [, protocol = '', host = '', port] of printed.matchAll(/^(tcp|udp)(?: +\S+){3} +(\S+):(\d+) /gm)) {
    const address = host.replace(/[[\]]/g, '').replace(/%.*/, '');
    ports.set([protocol, address, port].join(' '), { protocol, address, port: Number(port) });
  }
  return [...ports.values()];
}

export async function collectPorts(shell: Shell): Promise<Parts['ports']> {
  return parsePorts(await shell.output('ss', '-Hlntu'));
}

export async function collectFailedUnits(shell: Shell): Promise<string[] | undefined> {
  if (!shell.has('systemctl')) return undefined;
  if ((await shell.attempt('systemctl', 'is-system-running')).stdout.trim() === 'offline') return undefined;
  const printed = await shell.output('systemctl', 'list-units', '--state=failed', '--plain', '--no-legend', '--full');
  return printed.split('\n').flatMap((line) => /\S+\.[a-z]+(?= )/.exec(line)?.[0] ?? []);
}
