import type { VNode } from 'preact';
import type { Frame } from '#api';
import { ActionButton } from '../actions/actions.tsx';
import { Prose } from '../parts/prose.tsx';
import { Ago } from '../parts/time.tsx';

export function Notices({ frame: { halt, stale } }: { frame: Frame }): VNode {
  return (
    <>
      {halt && (
        <div class="notice warn">
          <p>
            <b>Halted</b> by {halt.by} <Ago at={halt.at} />
            {halt.reason ? `: ${halt.reason}` : '.'}
          </p>
          <ActionButton ask={{ action: 'unhalt' }} />
        </div>
      )}
      {[...new Set(stale.flatMap(({ reason, is_withheld }) => (is_withheld ? [] : reason)))].map((reason) => {
        const parts = stale.filter((part) => part.reason === reason);
        const [oldest] = parts.flatMap(({ since }) => since ?? []).sort();
        return (
          <div key={reason} class="notice warn">
            <p>
              <b>Not current: {parts.map(({ part }) => part).join(', ')}.</b>{' '}
              {oldest ? (
                <>
                  Last read <Ago at={oldest} />.
                </>
              ) : (
                'Never read.'
              )}{' '}
              <Prose text={reason} />
            </p>
          </div>
        );
      })}
    </>
  );
}
