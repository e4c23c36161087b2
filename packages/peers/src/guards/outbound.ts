import { join } from 'node:path';
import type { Config } from '@agent-cpr/config';
import { messageOf } from '@agent-cpr/protocol';
import { REDACTED } from '@agent-cpr/redact';
import { loadBridgeSettings, type BridgeSettings } from '../settings/load.ts';
import { stringsOf, type Outbound } from './parts.ts';
import { quotationFinder, type Strictness } from './quotations.ts';
import { PrivateFiles } from './private-files.ts';
import { redactOutbound } from './redact-outbound.ts';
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
      const redactor = await sources.redactor();
      if (redactor.blindSpot)
        return withhold('unchecked', `The secrets to look for are not all known. ${redactor.blindSpot}`);
      const safe = redactOutbound(outbound, redactor);
      return { ...safe, flags: marksIn(safe) === marksIn(outbound) ? [] : ['redacted'] };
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

const marksIn = (outbound: Outbound): number => stringsOf(outbound).join('\n').split(REDACTED).length;

function withhold(flag: keyof typeof NOTICES, withheld: string): Checked {
  return { text: NOTICES[flag], flags: [flag], withheld };
}

async function quotedFile(outbound: Outbound, files: PrivateFiles): Promise<string | undefined> {
  const current = [...(await files.read())];
  if (current.length === 0) return undefined;
  const isQuoted = quotationFinder(stringsOf(outbound));
  return current.find(([, file]) => isQuoted(file))?.[0];
}
