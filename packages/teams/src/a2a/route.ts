import type { BusRequest } from '../bus/wire.ts';

/** A reply's text, or why there was none. After a miss the request may be repeated. */
export type Attempt = { text: string } | { miss: string; isAbsent: boolean };

/** A way to the worker that keeps the bus. It throws when trying again cannot help. */
export type Route = (request: BusRequest, timeoutMs: number) => Promise<Attempt>;
