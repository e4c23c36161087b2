import { normalKey } from '@agent-cpr/config';
import { readText, writeAtomically } from '@agent-cpr/files';
import { isRecord, MeshError } from '@agent-cpr/protocol';
import { isMap, isScalar, isSeq, YAMLMap, type Document, type Pair } from 'yaml';
import { parseAsText, plainOf, spliced } from './yaml-splice.ts';

const BYTES_MAX = 256 * 1024;
const BOM = '\ufeff';
/** The keys in these blocks are names, in which letter case counts. */
const BLOCKS_OF_NAMES = ['allow', 'peers'];

/** From the top of the file. */
type Keys = readonly string[];
export type ConfigValue = string | string[] | { [key: string]: ConfigValue };

/** Changes single keys of a config that a person wrote, and keeps its other lines as they are. */
export class ConfigEdit {
  readonly path: string;
  /** The text as it was read; undefined when there was no file. */
  readonly original: string | undefined;
  readonly #bom: string;
  readonly #source: string;
  readonly #document: Document;
  readonly #hasExactKeys: boolean;
  #isChanged = false;

  /** `hasExactKeys` is for another program's file, where a key in another spelling is another key. */
  constructor(path: string, bytes: Uint8Array | undefined, { hasExactKeys = false }: { hasExactKeys?: boolean } = {}) {
    const text = bytes && Buffer.from(bytes).toString();
    this.path = path;
    this.#bom = text?.startsWith(BOM) ? BOM : '';
    this.original = text?.slice(this.#bom.length);
    this.#source = (this.original ?? '').replace(/\r\n?/g, '\n');
    this.#document = parseAsText(this.#source);
    this.#hasExactKeys = hasExactKeys;
    if (!isMap(this.#document.contents)) this.#document.contents = new YAMLMap();
  }

  static async open(path: string): Promise<ConfigEdit> {
    return new ConfigEdit(path, (await readText(path, BYTES_MAX))?.bytes);
  }

  /** An empty key counts as absent, unless it is a name. */
  has(keys: Keys): boolean {
    const pair = this.#find(keys);
    return pair !== undefined && (isName(keys) || !isEmpty(pair.value));
  }

  /** With every scalar as text. Undefined only when the key is not there. */
  get(keys: Keys): unknown {
    const pair = this.#find(keys);
    return pair && plainOf(pair.value);
  }

  isWord(keys: Keys, word: string): boolean {
    const value = this.#find(keys)?.value;
    const [only, ...more] = isSeq(value) ? value.items : [value];
    return more.length === 0 && isScalar(only) && normalKey(String(only.value)) === word;
  }

  add(keys: Keys, value: ConfigValue): void {
    if (!this.has(keys)) this.set(keys, value);
  }

  set(keys: Keys, value: ConfigValue): void {
    const node = this.#document.createNode(value, { flow: !isRecord(value) });
    const pair = this.#find(keys);
    if (pair) pair.value = Object.assign(node, { comment: commentOf(pair.value) });
    else this.#blockAt(keys.slice(0, -1)).add(this.#document.createPair(keys.at(-1), node));
    this.#isChanged = true;
  }

  /** Returns whether the key was there. */
  remove(keys: Keys): boolean {
    const pair = this.#find(keys);
    if (!pair) return false;
    const block = this.#blockAt(keys.slice(0, -1));
    block.items = block.items.filter((item) => item !== pair);
    return (this.#isChanged = true);
  }

  /** Adds to the end of a list, which is made if need be. */
  addItem(keys: Keys, item: string): void {
    const list = this.#find(keys)?.value;
    if (isSeq(list)) list.add(this.#document.createNode(item));
    else if (isEmpty(list)) this.set(keys, [item]);
    else throw this.#refusal(keys, 'is not written as a list', 'Write it as [a, b].');
    this.#isChanged = true;
  }

  /** Returns whether the list had it. */
  removeItem(keys: Keys, item: string): boolean {
    const list = this.#find(keys)?.value;
    if (!isSeq(list)) return false;
    const index = list.items.findLastIndex((each) => plainOf(each) === item);
    return index >= 0 && (this.#isChanged = list.delete(index));
  }

  /** The file as `save` would write it. */
  text(): string {
    const line = this.#document.errors[0]?.linePos?.[0].line;
    if (line !== undefined) throw this.#refusal([`Line ${line}`], 'is not standard YAML', 'Check its indentation.');
    const text = spliced(this.#source, this.#document);
    return this.#bom + (this.original?.includes('\r\n') ? text.replaceAll('\n', '\r\n') : text);
  }

  /** Returns whether there was anything to save. */
  async save(): Promise<boolean> {
    if (!this.#isChanged) return false;
    await writeAtomically(this.path, this.text());
    return true;
  }

  #find(keys: Keys): Pair | undefined {
    const above = keys.slice(0, -1);
    const block = above.length === 0 ? this.#document.contents : this.#find(above)?.value;
    if (above.length > 0 && !isEmpty(block) && (!isMap(block) || pairIn(block, '<<', true)))
      throw this.#refusal(
        above,
        isScalar(block) || isSeq(block) ? 'is not a block of keys' : 'uses a YAML alias',
        'Write that block out in full.',
      );
    return pairIn(block, keys.at(-1), this.#hasExactKeys || isName(keys));
  }

  /** What is missing on the way is made. */
  #blockAt(keys: Keys): YAMLMap {
    if (keys.length === 0) return this.#document.contents as YAMLMap;
    const pair = this.#find(keys);
    if (isMap(pair?.value)) return pair.value;
    const block = Object.assign(new YAMLMap(), { commentBefore: commentOf(pair?.value) });
    if (pair) pair.value = block;
    else this.#blockAt(keys.slice(0, -1)).add(this.#document.createPair(keys.at(-1), block));
    return block;
  }

  #refusal(keys: Keys, fault: string, nextStep: string): MeshError {
    return new MeshError('config', `${keys.join('.')} in ${this.path} ${fault}, which cpr does not edit.`, {
      nextStep,
    });
  }
}

const isName = (keys: Keys): boolean => keys.length === 2 && BLOCKS_OF_NAMES.includes(keys[0] ?? '');

const isEmpty = (node: unknown): boolean =>
  !node || (isScalar(node) && /^(|~|null)$/i.test(typeof node.value === 'string' ? node.value : ''));

const commentOf = (node: unknown): string | null | undefined => (node as { comment?: string } | undefined)?.comment;

/** Of a key that is given twice, the last counts. */
function pairIn(block: unknown, key: string | undefined, isExact: boolean): Pair | undefined {
  if (!isMap(block)) return undefined;
  return block.items.findLast((pair) => (isExact ? String(pair.key) : normalKey(String(pair.key))) === key);
}
