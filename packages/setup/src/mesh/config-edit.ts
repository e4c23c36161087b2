import { normalKey } from '@agent-cpr/config';
import { readText, writeAtomically } from '@agent-cpr/files';
import { MeshError } from '@agent-cpr/protocol';
import { isMap, isScalar, isSeq, YAMLMap, type Document, type Pair } from 'yaml';
import { parseAsText, spliced } from './yaml-splice.ts';

const BYTES_MAX = 256 * 1024;
/** The keys in these blocks are names, in which letter case counts. */
const BLOCKS_OF_NAMES = ['allow', 'peers'];

type Keys = readonly [string] | readonly [string, string];
type Value = string | string[] | Record<string, never>;

/** Changes single keys of a config that a person wrote, and keeps its other lines as they are. */
export class ConfigEdit {
  readonly path: string;
  /** The text as it was read; undefined when there was no file. */
  readonly original: string | undefined;
  readonly #source: string;
  readonly #document: Document;
  #isChanged = false;

  private constructor(path: string, original: string | undefined) {
    this.path = path;
    this.original = original;
    this.#source = (original ?? '').replace(/\r\n?/g, '\n');
    this.#document = parseAsText(this.#source);
    if (!isMap(this.#document.contents)) this.#document.contents = new YAMLMap();
  }

  static async open(path: string): Promise<ConfigEdit> {
    return new ConfigEdit(path, (await readText(path, BYTES_MAX))?.text);
  }

  /** An empty key counts as absent, unless it is a name. */
  has(keys: Keys): boolean {
    const pair = this.#find(keys);
    return pair !== undefined && (isName(keys) || !isEmpty(pair.value));
  }

  isWord(keys: Keys, word: string): boolean {
    const value = this.#find(keys)?.value;
    const [only, ...more] = isSeq(value) ? value.items : [value];
    return more.length === 0 && isScalar(only) && normalKey(String(only.value)) === word;
  }

  add(keys: Keys, value: Value): void {
    if (!this.has(keys)) this.set(keys, value);
  }

  set(keys: Keys, value: Value): void {
    const node = this.#document.createNode(value, { flow: true });
    const pair = this.#find(keys);
    if (pair) pair.value = Object.assign(node, { comment: commentOf(pair.value) });
    else this.#blockFor(keys).add(this.#document.createPair(keys.at(-1), node));
    this.#isChanged = true;
  }

  /** Returns whether the key was there. */
  remove(keys: Keys): boolean {
    const pair = this.#find(keys);
    if (!pair) return false;
    const block = this.#blockFor(keys);
    block.items = block.items.filter((item) => item !== pair);
    return (this.#isChanged = true);
  }

  /** Returns whether there was anything to save. */
  async save(): Promise<boolean> {
    if (!this.#isChanged) return false;
    const text = spliced(this.#source, this.#document);
    await writeAtomically(this.path, this.original?.includes('\r\n') ? text.replaceAll('\n', '\r\n') : text);
    return true;
  }

  #find(keys: Keys): Pair | undefined {
    const top = pairIn(this.#document.contents, keys[0], false);
    if (keys.length === 1) return top;
    const block = top?.value;
    if (!isEmpty(block) && (!isMap(block) || pairIn(block, '<<', true)))
      throw new MeshError('config', `${keys[0]} in ${this.path} uses a YAML alias, which cpr does not edit.`, {
        nextStep: 'Write that block out in full.',
      });
    return pairIn(block, keys[1], isName(keys));
  }

  #blockFor(keys: Keys): YAMLMap {
    const root = this.#document.contents as YAMLMap;
    if (keys.length === 1) return root;
    const pair = pairIn(root, keys[0], false);
    if (isMap(pair?.value)) return pair.value;
    const block = Object.assign(new YAMLMap(), { commentBefore: commentOf(pair?.value) });
    if (pair) pair.value = block;
    else root.add(this.#document.createPair(keys[0], block));
    return block;
  }
}

const isName = (keys: Keys): boolean => keys.length === 2 && BLOCKS_OF_NAMES.includes(keys[0]);

const isEmpty = (node: unknown): boolean =>
  !node || (isScalar(node) && /^(|~|null)$/i.test(typeof node.value === 'string' ? node.value : ''));

const commentOf = (node: unknown): string | null | undefined => (node as { comment?: string } | undefined)?.comment;

function pairIn(block: unknown, key: string, isExact: boolean): Pair | undefined {
  if (!isMap(block)) return undefined;
  return block.items.find((pair) => (isExact ? String(pair.key) : normalKey(String(pair.key))) === key);
}
