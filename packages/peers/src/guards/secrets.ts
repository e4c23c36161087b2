import type { Config } from '@agent-cpr/config';
import { signatureOf } from '@agent-cpr/files';
import { hermesConfigFiles, readHermesConfig } from '@agent-cpr/hermes';
import {
  blankOut,
  createRedactor,
  knownSecretFinder,
  patternSpans,
  secretsInEnvironment,
  stripEscapes,
  type Redactor,
} from '@agent-cpr/redact';
import { withoutHidden } from './defuse.ts';
import { isHarmless } from './harmless.ts';

/** Redacts what agents write to each other, which unlike a log is often code. */
export interface MessageRedactor extends Pick<Redactor, 'text' | 'value'> {
  /** Whether the text holds a secret, and not just escapes. */
  finds: (text: string) => boolean;
  /** Why it may not know every secret of the Hermes home. */
  blindSpot?: string;
}

export function messageRedactor(secrets: readonly string[]): MessageRedactor {
  const findKnown = knownSecretFinder(secrets);
  // A diff of a file with CRLF must still apply.
  const visibleOf = (text: string): string => withoutHidden(text).split('\r\n').map(stripEscapes).join('\r\n');
  const spansOf = (text: string): ReturnType<typeof findKnown> =>
    findKnown(text).concat(patternSpans(text).filter((span) => !isHarmless(text, span)));
  return {
    text: (raw) => {
      const visible = visibleOf(raw);
      return blankOut(visible, spansOf(visible));
    },
    value: createRedactor(secrets).value,
    finds: (raw) => spansOf(visibleOf(raw)).length > 0,
  };
}

/** Returns a source of the redactor that knows the secrets of the config, the environment and the Hermes home now. */
export function redactorSource({
  gateway,
  secrets,
}: Pick<Config, 'gateway' | 'secrets'>): () => Promise<MessageRedactor> {
  // Replaced secrets stay known: the agent may remember them.
  const known = new Set([...secrets, ...secretsInEnvironment(process.env)]);
  let last: { signature: string; redactor: MessageRedactor } | undefined;
  return async () => {
    if (gateway.kind !== 'hermes') return (last ??= { signature: '', redactor: messageRedactor([...known]) }).redactor;
    const signature = await signatureOf(hermesConfigFiles(gateway.home));
    if (last?.signature !== signature || last.redactor.blindSpot) {
      const hermes = await readHermesConfig(gateway.home);
      for (const secret of hermes.secrets) known.add(secret);
      last = { signature, redactor: { ...messageRedactor([...known]), blindSpot: hermes.unreadable } };
    }
    return last.redactor;
  };
}
