import type { Globals } from './globals.ts';
import { nextStepLines, print } from './output.ts';
import { roomOn, styleFor } from './style.ts';

const FRAMES = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
const FRAME_MS = 100;
/** Quick work shows nothing. */
const QUIET_MS = 400;
const CLEAR_LINE = '\r\x1b[K';

/** On a terminal, shows on stderr that `work` goes on. Ctrl-C then prints `ifInterrupted` as the next step. */
export async function withProgress<Value>(
  label: string,
  work: Promise<Value>,
  ifInterrupted?: string,
  globals: Globals = {},
): Promise<Value> {
  const { stderr } = process;
  if (!stderr.isTTY || process.env.TERM === 'dumb') return work;
  const style = styleFor(stderr);
  const startMs = performance.now();
  let frames = 0;
  const timer = setInterval(() => {
    const elapsedMs = performance.now() - startMs;
    if (elapsedMs < QUIET_MS) return;
    // A line that wrapped could not be cleared.
    const text = `${label} ${Math.floor(elapsedMs / 1000)}s`.slice(0, (stderr.columns || 80) - 3);
    stderr.write(`${CLEAR_LINE}${style.cyan(FRAMES.charAt(frames++ % FRAMES.length))} ${style.dim(text)}`);
  }, FRAME_MS);
  const interrupt = (): void => {
    print(
      [`${CLEAR_LINE}Stopped waiting for ${label}.`, ...nextStepLines(ifInterrupted, globals, style, roomOn(stderr))],
      stderr,
    );
    // Ending by the signal itself also stops a shell loop around this command.
    process.kill(process.pid, 'SIGINT');
  };
  if (ifInterrupted) process.once('SIGINT', interrupt);
  try {
    return await work;
  } finally {
    clearInterval(timer);
    process.off('SIGINT', interrupt);
    if (frames > 0) stderr.write(CLEAR_LINE);
  }
}
