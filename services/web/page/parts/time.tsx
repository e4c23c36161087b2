import type { VNode } from 'preact';
import { clockTime, NONE, relativeTime } from '../format.ts';
import { useNowMs } from '../live/clock.ts';

function Time({ at, format }: { at: string | null | undefined; format: typeof clockTime }): VNode {
  const nowMs = useNowMs();
  if (!at) return <>{NONE}</>;
  return (
    <time dateTime={at} title={at}>
      {format(at, nowMs)}
    </time>
  );
}

export const Ago = ({ at }: { at: string | null | undefined }): VNode => <Time at={at} format={relativeTime} />;
export const Clock = ({ at }: { at: string | null }): VNode => <Time at={at} format={clockTime} />;
