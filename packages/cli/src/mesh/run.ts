import { basename } from 'node:path';
import { isLoopbackUrl } from '@agent-cpr/http';
import { EXIT } from '@agent-cpr/protocol';
import { shellQuote } from '@agent-cpr/proc';
import {
  grantsFor,
  init,
  invite,
  joinMesh,
  revoke,
  updatePermissions,
  type InitOptions,
  type InviteOptions,
  type Joined,
  type StaleServer,
} from '@agent-cpr/setup';
import type { Globals } from '../globals.ts';
import { asTyped } from '../invocation.ts';
import { raiseExitStatus, report, warn } from '../output.ts';
import { warnOfSudo } from '../sudo.ts';

function tell(globals: Globals, outcome: object, lines: string[], status: number = EXIT.done): void {
  raiseExitStatus(status);
  const typed = lines.map((line) => asTyped(line, { config: globals.config }));
  report(globals, { ok: status === EXIT.done, ...outcome }, () => typed);
  warnOfSudo(globals);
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
    '  `cpr install` runs the server, the daemon, the orchestrator, the worker and any bridge as services; `cpr up` runs them in this terminal.',
    '  `cpr invite NAME` adds another host.',
    ...made.members.map(
      ({ name, address, folder }) =>
        `  \`cpr invite NAME --server ${name}\` adds the host at ${address}. Or run nats-server there from a copy of ${folder}.`,
    ),
  ]);
  warn(
    globals,
    made.warnings.map((text) => asTyped(text, { config: globals.config })),
  );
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

export async function runUpdatePermissions(globals: Globals): Promise<void> {
  const update = await updatePermissions({ config: globals.config, timeoutMs: globals.timeout });
  const { server_config, changed, reloaded, verified, other_servers } = update;
  const seen = verified
    ? 'The server has reloaded, and grants the calls of this version.'
    : 'The server was told to reload.';
  const lines = [
    `${server_config} ${changed ? 'now has' : 'already has'} the permissions of this version.`,
    reloaded ? seen : 'No server runs from it. They apply when one starts.',
    ...(verified === false ? ['It still refuses some calls. Restart it, and read its log.'] : []),
    ...(changed && reloaded ? ['Restart each worker that was upgraded before this, so that it subscribes anew.'] : []),
    ...(other_servers.length > 0 ? [`Do the same on ${other_servers.join(' and ')}.`] : []),
  ];
  tell(globals, update, lines, verified === false ? EXIT.failed : EXIT.done);
}

export function staleLines(servers: readonly StaleServer[]): string[] {
  const saw = { accepted: 'still accepts the key', refused: 'refuses the key', unreachable: 'could not be checked' };
  const lines = servers.map(({ server, login, next_step }) => `  ${server} ${saw[login]}. ${next_step}`);
  return lines.length > 0 ? ['Still to update:', ...lines] : [];
}

export async function runInvite(globals: Globals, name: string, options: InviteOptions): Promise<void> {
  const invited = await invite(name, { ...options, config: globals.config, timeoutMs: globals.timeout });
  const [own] = invited.logins;
  const lines = [
    `${invited.created ? `Invited ${name} as ${invited.roles.join(' and ')}` : `${name} keeps its key`}. The invitation is ${invited.file}.`,
    ...(own?.login === 'accepted' ? [`The server at ${own.server} accepts the key.`] : []),
    ...(own?.login === 'unreachable'
      ? [`The server at ${own.server} does not answer. It takes the key when it starts.`]
      : []),
    ...(invited.orchestrator
      ? [`It also carries the key of ${invited.orchestrator}, which opens the whole job store.`]
      : []),
    ...staleLines(invited.to_update),
    ...invited.notes,
    '',
    `The file holds a secret key. Copy it over a private channel, run \`cpr join ${shellQuote(basename(invited.file))}\` there, and delete both copies.`,
  ];
  tell(globals, invited, lines, own?.login === 'refused' ? EXIT.failed : EXIT.done);
}

function stepAfter({ name, roles }: Joined): string {
  if (roles.includes('agent')) return 'Then `cpr install` runs the daemon as a service.';
  if (roles.includes('gate'))
    return `Then write gates/${name}.yaml beside the config, and run \`cpr serve gate ${name}\`.`;
  if (roles.includes('ops'))
    return "Then `cpr ops install` on the mesh's first host adds a job for each facts-HOST key.";
  return `Then try \`${roles.includes('team') ? 'cpr a2a --help' : 'cpr fleet'}\`.`;
}

export async function runJoin(globals: Globals, file: string): Promise<void> {
  const joined = await joinMesh(file, { config: globals.config, timeoutMs: globals.timeout });
  const isRefused = !joined.verified && joined.logins.some(({ login }) => login === 'refused');
  const lines = [
    `Set up ${joined.name} as ${joined.roles.join(' and ')} in ${joined.config}.`,
    ...joined.logins.map(
      ({ server, login, problem }) =>
        problem ?? `The server at ${server} ${login === 'accepted' ? 'accepts' : 'refuses'} the key.`,
    ),
    ...(isRefused
      ? [
          `It was revoked, or that server was not reloaded. Run \`cpr invite ${joined.name}\` again on the mesh's first host.`,
        ]
      : []),
    ...(joined.verified || isRefused
      ? []
      : [
          'So the key is not yet tried. The daemon connects once a server answers.',
          joined.logins.every(({ server }) => isLoopbackUrl(server))
            ? `That address is on loopback. If the mesh is on this machine, start it with \`cpr install\`. If not, run \`cpr init --listen ADDRESS\`, \`cpr install\` and \`cpr invite ${joined.name}\` on its host, and join with the new invitation.`
            : "On the server's host, run `cpr install` if you have not, and let that port through its firewall.",
        ]),
    ...(joined.server_config
      ? [
          `This host's server ${joined.server_reloaded ? 'was told to reload' : 'is to run from'} ${joined.server_config}.`,
        ]
      : []),
    ...joined.notes,
    '',
    `Delete the invitation, which holds a secret key: rm ${shellQuote(file)}`,
    isRefused ? 'Then join with the new one.' : stepAfter(joined),
  ];
  tell(globals, joined, lines, isRefused ? EXIT.failed : EXIT.done);
  warn(globals, joined.warnings);
}

export async function runRevoke(globals: Globals, name: string): Promise<void> {
  const revoked = await revoke(name, { config: globals.config, timeoutMs: globals.timeout });
  const [own] = revoked.logins;
  const refusing = revoked.logins.flatMap(({ server, login }) => (login === 'refused' ? server : []));
  const lines = [
    revoked.changed ? `Revoked ${name}.` : `${name} was revoked before.`,
    ...(refusing.length > 0 ? [`It is cut off at ${refusing.join(', ')}: its key was tried, and refused.`] : []),
    ...(own ? [] : ['Its key is not on this host, so whether it is cut off could not be checked.']),
    ...(own?.login === 'unreachable'
      ? [`The server at ${own.server} does not answer. It drops the key when it starts.`]
      : []),
    ...staleLines(revoked.to_update),
    ...revoked.notes,
  ];
  tell(globals, revoked, lines, revoked.logins.some(({ login }) => login === 'accepted') ? EXIT.failed : EXIT.done);
}
