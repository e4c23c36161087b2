import { createOutboundGuard } from '@agent-cpr/peers';
import { MeshError } from '@agent-cpr/protocol';
import type { Session } from './session.ts';
import { note } from './show.ts';

/** The text as it may leave this host. */
export async function guarded({ config }: Session, typed: string): Promise<string> {
  const { text, flags, withheld } = await createOutboundGuard(config).check({ text: typed });
  if (withheld !== undefined)
    throw new MeshError('forbidden', `The message was not sent. ${withheld}`, {
      nextStep: flags.includes('private') ? 'Leave that passage out.' : undefined,
    });
  if (flags.includes('redacted')) note('A secret in the message was redacted.');
  return text;
}
