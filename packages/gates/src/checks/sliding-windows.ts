/** Up to 4,800 bytes, which end at a line's end if there is one, or else after a space. */
const BLOCK = /[^]{0,4799}\n|[^]{0,4799} |[^]{1,4800}/g;

export interface Window {
  bytes: Buffer;
  linesBefore: number;
}

/**
 * Pieces of under 10,000 bytes, each of which repeats the second half of the one before. gitleaks reads longer
 * input in chunks, and misses a secret that lies across two of them.
 */
export function windowsOf(text: string): Window[] {
  const blocks = Buffer.from(text).toString('latin1').match(BLOCK) ?? [];
  let linesBefore = 0;
  return blocks.slice(0, Math.max(1, blocks.length - 1)).map((block, index) => {
    const window = { bytes: Buffer.from(block + (blocks[index + 1] ?? ''), 'latin1'), linesBefore };
    linesBefore += block.split('\n').length - 1;
    return window;
  });
}
