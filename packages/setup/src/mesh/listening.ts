import { once } from 'node:events';
import { createServer, isIP, type AddressInfo } from 'node:net';
import type { MeshServer } from '@agent-cpr/config';
import { isLoopback } from '@agent-cpr/http';
import { MeshError, systemCodeOf } from '@agent-cpr/protocol';
import { DEFAULT_PORT, LOOPBACK } from './addresses.ts';

/** The address that a server would get there, or the system's code for why it would get none. */
export async function tryListening(host: string, port: number): Promise<{ address?: string; code?: string }> {
  const probe = createServer();
  try {
    await once(probe.listen(port, host), 'listening');
    const { address } = probe.address() as AddressInfo;
    await once(probe.close(), 'close');
    return { address };
  } catch (error) {
    return { code: systemCodeOf(error) ?? 'unknown error' };
  }
}

/** The usual port on loopback, or the first after it that is not taken. */
export async function freeServerPort(): Promise<number> {
  let port = DEFAULT_PORT;
  while ((await tryListening(LOOPBACK, port)).code === 'EADDRINUSE') port++;
  return port;
}

/** Why no server can listen there, if none can. `mover` is the command whose --port moves it. */
export async function listenProblem(host: string, port: number, mover: 'init' | 'up'): Promise<MeshError | undefined> {
  const { code } = await tryListening(host, port);
  if (code === undefined) return undefined;
  const problem = (message: string, nextStep: string): MeshError => new MeshError('failed', message, { nextStep });
  const otherPort = `Choose another with \`cpr ${mover} --port ${port >= 1024 && port < 65_535 ? port + 1 : DEFAULT_PORT + 1}\`.`;
  const otherAddress = 'Run `cpr init --listen ADDRESS` with one that `hostname -I` lists.';
  if (code === 'ENOTFOUND' || code.startsWith('EAI_'))
    return problem(`The server cannot listen on ${host}, since that name does not resolve here.`, otherAddress);
  if (code === 'EADDRNOTAVAIL')
    return problem(
      `The server cannot listen on ${host}, which is no address of this host.`,
      `${otherAddress} If other hosts dial ${host}, add \`--advertise ${host}\`.`,
    );
  if (code !== 'EADDRINUSE') return problem(`Cannot listen on port ${port} of ${host} (${code}).`, otherPort);
  const suspect = port === DEFAULT_PORT ? " Debian's nats-server package starts a service there." : '';
  const sharing =
    mover === 'up' ? ` If a NATS server has it, use that one with \`cpr up --only cpr --port ${port}\`.` : '';
  return problem(`Port ${port} on ${host} is taken.${suspect}`, otherPort + sharing);
}

/** Debian and Ubuntu give a host's own name the address 127.0.1.1, where no other host finds the server. */
export async function loopbackNameWarnings({ listen }: MeshServer): Promise<string[]> {
  if (isIP(listen) || isLoopback(listen)) return [];
  const { address } = await tryListening(listen, 0);
  if (address === undefined || !isLoopback(address)) return [];
  return [
    `On this host ${listen} is ${address}, which no other host can reach. Run \`cpr init --listen 0.0.0.0 --advertise ${listen}\`.`,
  ];
}
