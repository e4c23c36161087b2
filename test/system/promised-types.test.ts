import { readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from '../../scripts/bundles.ts';
import { declarations } from '../../scripts/declarations.ts';
import { LIBRARY, SLOW_CONTRACTS } from '../../scripts/promises/contracts.ts';
import { breaksBetween } from '../../scripts/promises/shapes/breaks.ts';
import { shapeOfModule } from '../../scripts/promises/shapes/typescript.ts';
import { expectKept } from '../promises/support.ts';
import { scratch, write } from '../support/scratch.ts';

test.for(SLOW_CONTRACTS)('the code offers what $file promises', expectKept);

test('so do the declarations that are shipped', () => {
  const folder = scratch();
  symlinkSync(join(ROOT, 'node_modules'), join(folder, 'node_modules'));
  const shipped = shapeOfModule(write(join(folder, 'index.d.ts'), declarations()));
  expect(breaksBetween(LIBRARY.read(readFileSync(join(ROOT, LIBRARY.file), 'utf8')), shipped, 'give')).toEqual([]);
});

const RELEASED = `export interface Options { wait?: number; via?: 'nats' | 'ssh'; onStep?: (step: { at: string }) => void }
export interface Status { pid: number; state: 'up' | 'down' }
export declare function removed(): void;
export declare function ask(agent: string, options?: Options): Promise<Status>;
export declare class Failure extends Error { code: string; constructor(code: string) }`;

const exportsOf = (source: string) => shapeOfModule(write(join(scratch(), 'library.ts'), source));

test('additions to a module are no breaks', () => {
  const grown = `export interface Step { at: string; by: string }
export interface Options { wait?: number | string; via?: 'nats' | 'ssh' | 'local'; onStep?: (step: Step, count: number) => void; more?: 1 }
export interface Status { pid: number; state: 'up' | 'down' | 'held'; since: string }
export declare function removed(): void;
export declare function ask(name: string, options?: Options, signal?: AbortSignal): Promise<Status>;
export declare class Failure extends Error { code: string; hint: string; constructor(code: string, hint?: string) }`;
  expect(breaksBetween(exportsOf(RELEASED), exportsOf(grown), 'give')).toEqual([]);
});

test('each break of a module is named', () => {
  const broken = `export interface Options { wait: number; via?: 'nats'; onStep?: (step: { at?: string }) => void }
interface Status { pid: number | null; state: any }
export declare function ask(agent: string, options?: Options): Promise<Status>;
export declare class Failure extends Error { constructor(code: string, hint: string) }`;
  expect(breaksBetween(exportsOf(RELEASED), exportsOf(broken), 'give').sort()).toEqual([
    'Failure > (2): is new, and required',
    'Failure > returns > code: was removed',
    'ask > (2) > onStep > (1) > at: may now be absent',
    'ask > (2) > via: can no longer be "ssh"',
    'ask > (2) > wait: is now required',
    'ask > returns > <1> > pid: may now be null',
    'ask > returns > <1> > state: may now be any',
    'removed: was removed',
    'type Failure > code: was removed',
    'type Options > via: can no longer be "ssh"',
    'type Status: was removed',
  ]);
});
