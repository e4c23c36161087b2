import { isRecord, MeshError } from '@agent-cpr/protocol';
import { createRedactor, looksRandom, type Redactor } from '@agent-cpr/redact';
import { HIDDEN, shownValue } from './allow-list.ts';
import { secretsInTree } from './secrets.ts';
import { DEPTH_MAX, textOf, type Leaf, type Mapping } from './tree.ts';

const SECTIONS_NAMED_MAX = 100;

/** The config, or the part at a dotted path, with everything hidden that is not known to be safe. */
export function visibleConfig(tree: Mapping, section?: string): unknown {
  const view = viewOf(tree, [], createRedactor(secretsInTree(tree)));
  return section ? partOf(view, section.split('.'), []) : view;
}

function viewOf(value: unknown, path: Leaf['path'], redactor: Redactor): unknown {
  if (path.length > DEPTH_MAX) return HIDDEN;
  if (Array.isArray(value)) return value.map((item, index) => viewOf(item, [...path, index], redactor));
  if (isRecord(value))
    return Object.fromEntries(
      Object.entries(value).map(([key, item], index) => [
        isShowableKey(key, redactor) ? key : `${HIDDEN} ${index + 1}`,
        viewOf(item, [...path, key], redactor),
      ]),
    );
  const shown = shownValue({ path, value });
  // An alias can repeat a secret under a safe key.
  return redactor.text(textOf(shown)) === textOf(shown) ? shown : HIDDEN;
}

/** A slip such as a missing space after a colon turns a value into part of a key. */
function isShowableKey(key: string, redactor: Redactor): boolean {
  if (/^[a-z]{1,12}(_[a-z]{1,14})*$/.test(key)) return true;
  return /^[\p{L}\d_./@ -]{1,80}(:[a-z\d.-]{1,10})?$/u.test(key) && !looksRandom(key) && redactor.text(key) === key;
}

function partOf(view: unknown, wanted: string[], reached: string[]): unknown {
  if (wanted.length === 0) return view;
  const children = new Map<string, unknown>(typeof view === 'object' && view !== null ? Object.entries(view) : []);
  // A key may have dots in it, as a server named docs.example does.
  for (let count = 1; count <= wanted.length; count++) {
    const key = wanted.slice(0, count).join('.');
    if (children.has(key)) return partOf(children.get(key), wanted.slice(count), [...reached, key]);
  }
  const names = [...children.keys()].slice(0, SECTIONS_NAMED_MAX).map((key) => [...reached, key].join('.'));
  throw new MeshError('not_found', `config.yaml has no section "${[...reached, ...wanted].join('.')}".`, {
    nextStep:
      names.length > 0
        ? `Ask for one of these: ${names.join(', ')}.`
        : reached.length > 0
          ? `Ask for ${reached.join('.')}, which has no parts.`
          : 'The file is empty or missing, so Hermes runs on its defaults.',
  });
}
