import type { Frame, Part, Route } from './api.ts';

/** Where the views come from. */
export interface Frames {
  frame(route: Route): Promise<Frame>;
  /** Gives a frame as JSON at once and on each change, until the returned function is called. */
  watch(route: Route, onFrame: (json: string) => void): () => void;
}

const PARTS: Part[] = ['fleet', 'events', 'jobs', 'teams', 'peers', 'findings'];

/** Says of every view that nothing was read. */
export function unreadFrames(actsAs: string | null): Frames {
  const reason = 'This build does not follow the mesh.';
  const frame = ({ view }: Route): Frame => ({
    view,
    data: null,
    error: { message: reason },
    stale: PARTS.map((part) => ({ part, since: null, reason })),
    needs_attention: { critical: 0, warning: 0 },
    halt: null,
    acts_as: actsAs,
  });
  return {
    frame: (route) => Promise.resolve(frame(route)),
    watch(route, onFrame) {
      onFrame(JSON.stringify(frame(route)));
      return () => undefined;
    },
  };
}
