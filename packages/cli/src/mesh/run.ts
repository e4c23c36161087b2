import { grantsFor, init, type InitOptions } from '@agent-cpr/setup';
import type { Globals } from '../globals.ts';
import { asTyped } from '../invocation.ts';
import { report } from '../output.ts';

function tell(globals: Globals, outcome: object, lines: string[]): void {
  const typed = lines.map((line) => asTyped(line, { config: globals.config }));
  report(globals, { ok: true, ...outcome }, () => typed);
}

export async function runInit(globals: Globals, options: InitOptions): Promise<void> {
  const made = await init({ ...globals, ...options });
  const traits = `${made.tls ? 'with TLS' : 'on loopback only'}, ${made.guest ? 'open to guests' : 'closed to guests'}`;
  tell(globals, made, [
    `${made.created ? 'Made a mesh' : 'The mesh keeps its keys. It is'} at ${made.servers.join(', ')}, ${traits}.`,
    `This host's agent is ${made.agent}. Its config is ${made.config}; the keys and nats-server.conf are beside it.`,
    ...made.notes,
    '',
    'Next:',
    '  cpr install        runs the server and the daemon as services; `cpr up` does in this terminal',
    '  cpr invite NAME    adds another host',
    ...made.members.map(
      ({ address, folder }) =>
        `  cpr invite NAME --server ${address}    adds the host of that server; or copy ${folder} there`,
    ),
  ]);
}

export async function printPermissions(globals: Globals, options: InitOptions): Promise<void> {
  const identities = await grantsFor({ ...globals, ...options });
  const blocks = identities.flatMap(({ name, role, permissions }) => [
    `# For the user that is ${role === 'guest' ? 'a guest, or a bot on the plain subject' : `the ${role} ${name}`}:`,
    'permissions: {',
    `  publish: ${JSON.stringify(permissions.publish)}`,
    `  subscribe: ${JSON.stringify(permissions.subscribe)}`,
    '}',
  ]);
  report(globals, { ok: true, identities }, () => blocks);
}
