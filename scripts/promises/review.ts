import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { breaksBetween, type Direction } from './shapes/breaks.ts';
import type { Shape } from './shapes/shape.ts';

const BREAKS_SHOWN = 30;

/** A checked-in file that says what is released, and how to find what the code offers now. */
export interface Contract {
  file: string;
  direction: Direction;
  generate(): Promise<string>;
  read(text: string): Shape;
}

export type Review =
  { state: 'kept' } | { state: 'grown'; message: string; text: string } | { state: 'broken'; message: string };

export async function review(contract: Contract, root: string): Promise<Review> {
  const { file, direction } = contract;
  // Otherwise removing the file would bless any break.
  if (!existsSync(join(root, file)))
    return {
      state: 'broken',
      message: `${file} is missing. Restore it from git. A new contract starts as an empty file.`,
    };
  const recorded = readFileSync(join(root, file), 'utf8').replaceAll('\r\n', '\n');
  const text = await contract.generate();
  if (text === recorded) return { state: 'kept' };
  const breaks = recorded === '' ? [] : breaksBetween(contract.read(recorded), contract.read(text), direction);
  if (breaks.length === 0)
    return { state: 'grown', text, message: `${file} is out of date, and nothing is broken. Run: npm run promises` };
  const lines = [
    `This breaks what ${file} promises:`,
    ...breaks.slice(0, BREAKS_SHOWN).map((line) => `  ${line}`),
    ...(breaks.length > BREAKS_SHOWN ? [`  and ${breaks.length - BREAKS_SHOWN} more`] : []),
    'Keep the old form working beside the new one. See docs/stability.md.',
  ];
  return { state: 'broken', message: lines.join('\n') };
}

/** Writes the file when it has only grown. A broken one is left as it is. */
export async function update(contract: Contract, root: string): Promise<Review> {
  const found = await review(contract, root);
  if (found.state === 'grown') writeFileSync(join(root, contract.file), found.text);
  return found;
}
