import { isIP } from 'node:net';
import { basename, dirname, join } from 'node:path';
import { isLoopbackUrl } from '@agent-cpr/http';
import { shellQuote } from '@agent-cpr/proc';
import { isName } from '@agent-cpr/protocol';
import { createRedactor, stripEscapes } from '@agent-cpr/redact';
import { DAEMON_UNIT } from '../install/manager.ts';
import type { Facts } from './facts.ts';

/** Who is asking, and from where. */
export interface Asker {
  /** The home folder, under each of its paths. */
  homes: string[];
  hostname: string;
  /** How this user types `cpr`. */
  program: string[];
}

/** Turns what the doctor saw into words that may be made public. */
export interface Wording {
  /** One word for the shell. */
  path(path: string): string;
  server(url: string): string;
  /** The name of an agent or a target, or a caller's label. */
  name(name: string): string;
  version(version: string): string;
  cpr(words: string): string;
  edit(path: string, line?: number): string;
  /** Edits the config, and has the daemon's unit read it. */
  editConfig: string;
  redact(text: string): string;
  /** A worker's words, on one line, without this user's home or the name of a known host. */
  text(text: string): string;
}

const hostOf = (url: string): string => new URL(url).hostname.replace(/[[\]]/g, '').toLowerCase();

export function wordingFor(facts: Facts, asker: Asker): Wording {
  const { config } = facts;
  const redact = createRedactor(config.secrets).text;
  const hosts = hostPattern(facts, asker);
  const path = (whole: string): string => {
    const home = asker.homes.find((folder) => folder.length > 1 && `${whole}/`.startsWith(`${folder}/`));
    if (whole === home) return '~';
    const rest = home ? whole.slice(home.length + 1) : whole;
    // Keys and certificates are often named after a host. A wildcard hides that, and still finds them.
    const isNamedFreely = /\.(nk|creds|pem|crt|key)$/.test(rest);
    const parts = isNamedFreely ? join(dirname(rest), basename(rest).replace(hosts, '\0')).split('\0') : [rest];
    return (home ? '~/' : '') + parts.map((part) => part && shellQuote(part)).join('*');
  };
  const edit = (file: string, line?: number): string => `\${EDITOR:-vi} ${line ? `+${line} ` : ''}${path(file)}`;
  const { configFile } = config.paths;
  const prepare = config.hasFile ? '' : `mkdir -p ${path(dirname(configFile))} && `;
  const runsUnit = facts.units.value?.some((unit) => unit.name === DAEMON_UNIT && unit.isActive && !unit.isOutdated);
  return {
    path,
    edit,
    redact,
    text: (text) =>
      asker.homes
        .filter((home) => home.length > 1)
        .reduce((rest, home) => rest.replaceAll(`${home}/`, '~/'), redact(stripEscapes(text)))
        .replace(hosts, '<host>')
        .replace(/\s+/g, ' '),
    editConfig: `${prepare}${edit(configFile)}${runsUnit ? ' && systemctl --user reload agent-cpr' : ''}`,
    server: (url) => (isLoopbackUrl(url) ? url : `remote server ${config.nats.servers.indexOf(url) + 1}`),
    name: (name) => (isName(name) && redact(name) === name ? name.replace(hosts, '<host>') : '<hidden>'),
    version: (version) => /^v?\d{1,4}\.\d{1,4}\.\d{1,4}(?![\d.])/.exec(version)?.[0] ?? 'unknown',
    cpr: (words) => [...asker.program.map(path), words].join(' '),
  };
}

/** Matches every host that is known here, in full or by its first label. */
function hostPattern({ config, fleet }: Facts, asker: Asker): RegExp {
  const whole = [
    asker.hostname,
    ...config.nats.servers.filter((url) => !isLoopbackUrl(url)).map(hostOf),
    ...(fleet.value ?? []).flatMap(({ host }) => host ?? []),
  ];
  const names = new Set([...whole, ...whole.flatMap((host) => (isIP(host) ? [] : host.split('.', 1)))]);
  const choices = [...names].filter(Boolean).map((host) => host.replace(/[^\w]/g, '\\$&'));
  return new RegExp(`(?<![a-z0-9])(?:${choices.join('|') || '(?!)'})(?![a-z0-9])`, 'gi');
}
