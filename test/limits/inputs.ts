import { execFileSync } from 'node:child_process';
import { mkdirSync, rmSync, symlinkSync, truncateSync } from 'node:fs';
import { dirname } from 'node:path';
import fc from 'fast-check';
import { hostileFiles, nested, runs } from '../support/generated.ts';
import { write } from '../support/scratch.ts';

const MARK = 'the odd value';
const ODD_VALUES = [
  ...['null', '1e308', '1e999', '"constructor"', '"\\ud800"', '{"toString":1}', '[{"toString":1}]', nested(10_000)],
  ...[`"${'long '.repeat(4000)}"`, `{"${'long '.repeat(4000)}":0}`],
];

function* withEachPlaceMarked(node: unknown): Generator {
  yield MARK;
  if (typeof node !== 'object' || node === null) return;
  for (const [key, child] of Object.entries(node))
    for (const marked of withEachPlaceMarked(child))
      yield Array.isArray(node) ? node.with(Number(key), marked) : { ...node, [key]: marked };
}

/** Each odd value at each place of a document. Chance alone seldom puts the right one in the right place. */
const swept = (document: unknown) =>
  [...withEachPlaceMarked(document)].flatMap((marked) =>
    ODD_VALUES.map((odd) => Buffer.from(JSON.stringify(marked).replace(`"${MARK}"`, () => odd))),
  );

/** For a slow door: `count` inputs, half of them from the sweep. */
export const someInputs = (valid: unknown[], count: number) =>
  fc.sample(fc.oneof(hostileFiles(valid), fc.constantFrom(...valid.flatMap(swept))), runs(count));

/** For a quick one: the whole sweep, and `count` more. */
export const allInputs = (valid: unknown[], count: number) => [
  ...valid.flatMap(swept),
  ...fc.sample(hostileFiles(valid), runs(count)),
];

/** A failure names its input. */
export async function feed(inputs: Buffer[], open: (bytes: Buffer) => unknown) {
  for (const bytes of inputs)
    try {
      await open(bytes);
    } catch (cause) {
      const shown = String(bytes).replace(/(.{1,6}?)\1{20,}/gs, '$1$1…');
      throw new Error(`It failed on ${shown.slice(0, 1000)}`, { cause });
    }
}

const STAND_INS = {
  'a named pipe': (path: string) => execFileSync('mkfifo', [path]),
  'a folder': (path: string) => mkdirSync(path),
  'a link to itself': (path: string) => symlinkSync(path, path),
  '8 GiB': (path: string) => truncateSync(write(path, ''), 8 * 2 ** 30),
};

/** What may stand where a file should. The large one is sparse. */
export const NOT_FILES = Object.keys(STAND_INS) as (keyof typeof STAND_INS)[];

export function putInPlaceOf(path: string, what: keyof typeof STAND_INS) {
  mkdirSync(dirname(path), { recursive: true });
  rmSync(path, { recursive: true, force: true });
  STAND_INS[what](path);
  return path;
}
