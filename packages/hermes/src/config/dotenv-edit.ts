// In latin1 each byte is one character, so a file comes back as it was, whatever its encoding.

/** The file with these lines at its end, where they beat any earlier line for the same name. */
export function withDotenvLines(bytes: Uint8Array, lines: readonly string[]): Buffer {
  const text = Buffer.from(bytes).toString('latin1');
  const ending = text.includes('\r\n') ? '\r\n' : '\n';
  const gap = text === '' || text.endsWith('\n') ? '' : ending;
  return Buffer.concat([bytes, Buffer.from(gap + lines.map((line) => line + ending).join(''))]);
}

/** The file without the last line that each test accepts. A test is given a line without its ending. */
export function withoutDotenvLines(bytes: Uint8Array, tests: readonly ((line: string) => boolean)[]): Buffer {
  const lines = Buffer.from(bytes)
    .toString('latin1')
    .split(/(?<=\n)/);
  for (const accepts of tests) {
    const index = lines.findLastIndex((line) => accepts(line.trimEnd()));
    if (index >= 0) lines.splice(index, 1);
  }
  return Buffer.from(lines.join(''), 'latin1');
}
