import { isUtf8 } from 'node:buffer';
import { join } from 'node:path';
import { TASK_LIMITS, type Task, type TaskPart } from '@agent-cpr/calls';
import type { Config } from '@agent-cpr/config';
import { messageOf } from '@agent-cpr/protocol';
import { REDACTED } from '@agent-cpr/redact';
import { loadBridgeSettings, type BridgeSettings } from '../settings/load.ts';
import { bytesOf, stringsOfPart } from './parts.ts';
import { quotationFinder, type Strictness } from './passages.ts';
import { PrivateFiles } from './private-files.ts';
import { redactorSource, type MessageRedactor } from './secrets.ts';

const MARKED: Strictness = { stretch: 32, line: 20 };
/** An agent answers from its memory all day, so a short fact from there may leave. */
const MEMORY: Strictness = { stretch: 48, line: 48 };
const NOTICES = {
  private: 'Withheld: the text quoted a private file.',
  unchecked: 'Withheld: the text could not be checked against the private files.',
};

type WithBridge = Pick<Config, 'gateway' | 'secrets'> & {
  bridge: Pick<BridgeSettings, 'private'> & Partial<Pick<BridgeSettings, 'private_memory' | 'secrets'>>;
};

export interface Outbound {
  text: string;
  parts?: TaskPart[];
  artifacts?: Task['artifacts'];
}

/** What may leave. */
export interface Checked extends Outbound {
  /** Of `redacted`, `private` and `unchecked`. */
  flags: string[];
  /** Why all was held back, in which case `text` is only a notice. It names a file, so it is for the owner alone. */
  withheld?: string;
}

export interface OutboundGuard {
  check: (outbound: Outbound) => Promise<Checked>;
}

/** Given a config alone, it loads the `bridge` block at the first check. Keep it, for it remembers what it has read. */
export function createOutboundGuard(config: Config | WithBridge): OutboundGuard {
  let sources: Sources | undefined;
  return {
    check: async (outbound) => {
      try {
        sources ??= sourcesOf('bridge' in config ? config : { ...config, bridge: await loadBridgeSettings(config) });
        const quoted = await quotedFile(outbound, sources.files);
        if (quoted !== undefined) return withhold('private', `It quotes ${quoted}, which is private.`);
      } catch (error) {
        return withhold('unchecked', `The private files cannot be checked. ${messageOf(error)}`);
      }
      return redacted(outbound, await sources.redactor());
    },
  };
}

interface Sources {
  files: PrivateFiles;
  redactor: () => Promise<MessageRedactor>;
}

function sourcesOf({ gateway, secrets, bridge }: WithBridge): Sources {
  const hasMemory = gateway.kind === 'hermes' && bridge.private_memory !== false;
  const memory = hasMemory ? ['MEMORY.md', 'USER.md'].map((name) => join(gateway.home, 'memories', name)) : [];
  return {
    files: new PrivateFiles([
      ...bridge.private.map((path) => ({ path, strictness: MARKED })),
      ...memory.map((path) => ({ path, strictness: MEMORY })),
    ]),
    redactor: redactorSource({ gateway, secrets: [...secrets, ...(bridge.secrets ?? [])] }),
  };
}

function withhold(flag: keyof typeof NOTICES, withheld: string): Checked {
  return { text: NOTICES[flag], flags: [flag], withheld };
}

async function quotedFile(
  { text, parts = [], artifacts = [] }: Outbound,
  files: PrivateFiles,
): Promise<string | undefined> {
  const current = [...(await files.read())];
  if (current.length === 0) return undefined;
  const allParts = [...parts, ...artifacts.flatMap((artifact) => artifact.parts)];
  const isQuoted = quotationFinder([
    text,
    ...allParts.flatMap(stringsOfPart),
    ...artifacts.map(({ name }) => name ?? ''),
  ]);
  return current.find(([, file]) => isQuoted(file))?.[0];
}

function redacted({ text, parts, artifacts }: Outbound, redactor: MessageRedactor): Checked {
  const redactParts = (all: TaskPart[]): TaskPart[] => all.map((part) => redactedPart(part, redactor));
  const safe: Outbound = {
    text: redactor.text(text),
    ...(parts && { parts: redactParts(parts) }),
    ...(artifacts && {
      artifacts: artifacts.map(({ name, parts: own }) => ({
        ...(name !== undefined && { name: redactedLabel(name, redactor) }),
        parts: redactParts(own),
      })),
    }),
  };
  const marksIn = (outbound: Outbound): number =>
    [outbound.text, ...(outbound.parts ?? []).flatMap(stringsOfPart)]
      .concat((outbound.artifacts ?? []).flatMap(({ name = '', parts: own }) => [name, ...own.flatMap(stringsOfPart)]))
      .join('\n')
      .split(REDACTED).length;
  const flags = marksIn(safe) === marksIn({ text, parts, artifacts }) ? [] : ['redacted'];
  // A mark can be longer than the secret, and a text that fitted must still fit.
  return { ...safe, text: safe.text.slice(0, Math.max(text.length, TASK_LIMITS.textChars)), flags };
}

function redactedLabel(label: string, redactor: MessageRedactor): string {
  return redactor.finds(label) ? REDACTED : label;
}

function redactedPart(part: TaskPart, redactor: MessageRedactor): TaskPart {
  const { text, data, raw, url, filename, media_type } = part;
  return {
    ...(text !== undefined && { text: redactor.text(text).slice(0, Math.max(text.length, TASK_LIMITS.textChars)) }),
    ...(data !== undefined && { data: redactor.value(data) }),
    ...(raw !== undefined && { raw: redactedBytes(bytesOf(raw), redactor).toString('base64') }),
    ...(url !== undefined && { url: redactor.text(url) }),
    ...(filename !== undefined && { filename: redactedLabel(filename, redactor) }),
    ...(media_type !== undefined && { media_type: redactedLabel(media_type, redactor) }),
  };
}

/** A file without secrets leaves byte for byte. One that is not text cannot be mended, so all of it goes. */
function redactedBytes(bytes: Buffer, redactor: MessageRedactor): Buffer {
  if (!redactor.finds(bytes.toString())) return bytes;
  return Buffer.from(isUtf8(bytes) ? redactor.text(bytes.toString()) : REDACTED);
}
