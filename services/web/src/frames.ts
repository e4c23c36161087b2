import type { Frame, Route } from './api.ts';

/** Where the views come from. */
export interface Frames {
  frame(route: Route): Promise<Frame>;
  /** Gives a frame as JSON at once and on each change, until the returned function is called. */
  watch(route: Route, onFrame: (json: string) => void): () => void;
}
