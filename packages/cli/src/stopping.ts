/** Aborts on Ctrl-C, on a request to end, and when the reader of the output has left. */
export function untilStopped(): AbortSignal {
  const stopping = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.once(signal, () => stopping.abort());
  process.stdout.once('error', () => stopping.abort());
  return stopping.signal;
}

/** The first Ctrl-C ends only the wait, so that what is known by then is still printed. */
export function untilCtrlC(): AbortSignal {
  const controller = new AbortController();
  process.once('SIGINT', () => controller.abort());
  return controller.signal;
}
