import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { packageRoot } from '@agent-cpr/proc';
import { expect, test } from 'vitest';
import { codeSpansOf, PAGES, readPage, type Page } from './manual.ts';

// `bin/` alone may also be a folder of the cache or the state.
const REPOSITORY_PATH =
  /(?<![\w./~$}-])(?:(?:packages|services|test|scripts|docs|examples|systemd|skills|plugins|\.ci)\/[\w@./*-]*[\w*/]|bin\/[\w-]+\.\w+)/g;

/** A pattern, a path with a placeholder, or a state file among Hermes' scripts. */
const NOT_OURS = /\*|\/[A-Z]{2,}(\/|$|\.[a-z.]+$)|^scripts\/.*\.json$/;

const exists = (path: string) => existsSync(join(packageRoot(), path));

/** As GitHub makes them. */
const anchorsOf = ({ prose }: Page) =>
  [...prose.matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

function linksOf({ path, prose }: Page) {
  const targets = [...prose.replace(/`[^`]*`/g, '').matchAll(/\]\(([^)\s]+)\)/g)].map(([, target]) => target);
  return targets
    .filter((target) => !/^\w+:/.test(target))
    .map((target) => {
      const [file, anchor] = target.split('#');
      return { target, anchor, file: file ? join(dirname(path), file) : path };
    });
}

function deadEndsOf(page: Page) {
  const links = linksOf(page).filter(({ file, anchor }) => {
    const linked = [page, ...PAGES].find(({ path }) => path === file);
    return linked ? anchor && !anchorsOf(linked).includes(anchor) : !exists(file);
  });
  const code = [
    ...codeSpansOf(page),
    ...page.blocks.map(({ text, mark }) => [text, mark.notRun, mark.exempt].join(' ')),
  ];

  const paths = (code.join('\n').match(REPOSITORY_PATH) ?? []).filter((path) => !NOT_OURS.test(path) && !exists(path));
  return [...links.map(({ target }) => target), ...paths];
}

test.for(PAGES)('in $path, each link, anchor and path leads somewhere', (page) => {
  expect(deadEndsOf(page)).toEqual([]);
});

test('a missing page, anchor or path is found', () => {
  const text = `# Own [x](#own) [a](gone.md) [b](cli.md#gone) [c](#gone) [d](cli.md#output) \`test/gone.ts\` \`docs/NAME.md\``;
  const page = readPage('docs/page.md', text.replace('Own ', 'Own\n'));
  expect(deadEndsOf(page)).toEqual(['gone.md', 'cli.md#gone', '#gone', 'test/gone.ts']);
});

test('the README links to every page of docs/', () => {
  const linked = linksOf(PAGES[0]).map(({ file }) => file);
  expect(PAGES.map(({ path }) => path).filter((path) => path.startsWith('docs/') && !linked.includes(path))).toEqual(
    [],
  );
});

test('each page that a message or a comment names exists', () => {
  const named = ['packages', 'services', 'scripts', 'systemd', 'examples', 'bin']
    .flatMap((folder) => readdirSync(join(packageRoot(), folder), { recursive: true, withFileTypes: true }))
    .filter((entry) => entry.isFile())
    .flatMap((file) => readFileSync(join(file.parentPath, file.name), 'utf8').match(/\bdocs\/[a-z0-9-]+\.md/g) ?? []);
  expect(named).not.toEqual([]);
  expect(named.filter((path) => !exists(path))).toEqual([]);
});
