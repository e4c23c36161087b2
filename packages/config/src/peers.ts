import { nameSchema, PEERS_MAX } from '@agent-cpr/protocol';
import * as z from 'zod';
import { commandLine, deferred, duration, named, section, shortFor, text, wholeNumber } from './fields.ts';

// These values become arguments of ssh and kubectl, so none may start with a dash or mean something to a shell.
const SSH_USER = /^\w[\w.@-]{0,127}$/;
const SSH_ADDRESS =
  /^(?:ssh:\/\/)?(?:(\w[\w.@-]{0,127})@)?(?:(\w[\w.-]{0,252})|\[([\da-f:.]{2,45})\])(?::(\d{1,5}))?$/i;
const KUBE_NAME = /^[a-z\d][a-z\d.-]{0,252}$/;
const PORT_MAX = 65_535;

const matching = (pattern: RegExp, rule: string): z.ZodType<string, string> =>
  text.refine((typed) => pattern.test(typed), `must be ${rule}`);

const ADDRESS_RULE = 'must be HOST, USER@HOST or USER@HOST:PORT, with an IPv6 address in brackets';
const sshAddress = z.string(ADDRESS_RULE).transform((typed, context) => {
  const [, user, name, ipv6, digits] = SSH_ADDRESS.exec(typed.trim()) ?? [];
  const host = name ?? ipv6;
  const port = digits === undefined ? undefined : Number(digits);
  if (host !== undefined && port !== 0 && (port ?? 0) <= PORT_MAX) return { host, user, port };
  context.addIssue({ code: 'custom', message: ADDRESS_RULE });
  return z.NEVER;
});

const ssh = deferred(() =>
  section({
    host: sshAddress,
    user: matching(SSH_USER, 'a user name').optional(),
    port: wholeNumber(1, PORT_MAX).optional(),
    identity_file: text.optional(),
    config_file: text.optional(),
    options: named(
      matching(/^[a-z][a-z\d]*$/i, 'the name of an ssh option, such as ProxyJump'),
      matching(/^\P{Cc}+$/u, 'one line'),
    ).optional(),
    command: commandLine.optional(),
  }).transform(({ host: address, user, port, ...rest }) => ({
    ...rest,
    host: address.host,
    user: user ?? address.user,
    port: port ?? address.port,
  })),
);

const kubectl = deferred(() =>
  section({
    pod: matching(/^([a-z]+\/)?[a-z\d][a-z\d.-]{0,252}$/, "a pod's name, or TYPE/NAME such as deploy/clomp"),
    namespace: matching(KUBE_NAME, "a namespace's name").optional(),
    container: matching(KUBE_NAME, "a container's name").optional(),
    context: matching(/^\w[\w.:@/-]{0,252}$/, "a context's name").optional(),
    command: commandLine.optional(),
  }),
);

const peer = deferred(() =>
  section({
    /** How long it may be silent, where that differs from watch.grace. */
    grace: duration(100).optional(),
    ssh: shortFor('host', ssh).optional(),
    kubectl: shortFor('pod', kubectl).optional(),
  }),
);

export const peersSchema = named(nameSchema, peer).refine(
  (peers) => Object.keys(peers).length <= PEERS_MAX,
  `may name up to ${PEERS_MAX} agents`,
);

export type PeerSettings = z.output<typeof peer>;
export type SshSettings = z.output<typeof ssh>;
export type KubectlSettings = z.output<typeof kubectl>;
