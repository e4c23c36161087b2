import { useEffect, useState } from 'preact/hooks';
import type { Frame, Route } from '#api';
import { addressOf, subjectOf } from './address.ts';
import { followView } from './stream.ts';

export interface Live {
  /** The latest, which just after a click is still that of the view before. */
  frame: Frame | null;
  subject: string | null;
  /** By this browser's clock. */
  heardAtMs: number | null;
  serverAheadMs: number;
  isCut: boolean;
  refusal: { status: number; message: string } | null;
}

const UNHEARD: Live = { frame: null, subject: null, heardAtMs: null, serverAheadMs: 0, isCut: false, refusal: null };

export function useLive(route: Route): Live {
  const [live, setLive] = useState(UNHEARD);
  const address = addressOf(route);
  const subject = subjectOf(route);
  useEffect(() => {
    const update = (change: Partial<Live>): void => setLive((before) => ({ ...before, ...change }));
    return followView(address, {
      onFrame: (frame) => update({ frame, subject, heardAtMs: Date.now(), isCut: false, refusal: null }),
      onBeat: (serverMs) => update({ heardAtMs: Date.now(), serverAheadMs: serverMs - Date.now() }),
      onCut: () => update({ isCut: true }),
      onRefused: (status, message) => update({ refusal: { status, message } }),
    });
  }, [address, subject]);
  return live;
}
