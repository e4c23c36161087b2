import type { VNode } from 'preact';
import type { Outcome } from '../live/post.ts';
import { Prose } from '../parts/prose.tsx';

/** The region is there before its text, or a screen reader would not read it out. */
export function OutcomeNote({ outcome }: { outcome: Outcome | null }): VNode {
  return (
    <div role="status">
      {outcome && (
        <div class={outcome.ok ? 'notice good' : 'notice bad'}>
          <p>
            <b>{outcome.ok ? 'Done.' : 'Failed.'}</b> <Prose text={`${outcome.message} ${outcome.next_step ?? ''}`} />
          </p>
        </div>
      )}
    </div>
  );
}
