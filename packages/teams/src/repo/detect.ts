import { git, linesOf, type Actor } from './shell.ts';
import type { Workspace } from './types.ts';

type Commands = Workspace['commands'];

/** What is committed at the top of a project: every name, and the text of the files in `READ`. */
export type TopFiles = ReadonlyMap<string, string>;

const MAKEFILES = ['GNUmakefile', 'makefile', 'Makefile'];
const READ = ['package.json', 'pyproject.toml', ...MAKEFILES];
const NONE: Commands = { setup: null, test: null };

function manifestOf(text: string): { scripts?: { test?: unknown }; packageManager?: unknown } {
  try {
    return Object(JSON.parse(text.replace(/^\ufeff/, ''))) as object;
  } catch {
    return {};
  }
}

function node(files: TopFiles): Commands {
  const text = files.get('package.json');
  if (text === undefined) return NONE;
  const { scripts, packageManager } = manifestOf(text);
  const script = typeof scripts?.test === 'string' ? scripts.test.trim() : '';
  const commands = (setup: string, test: string): Commands => ({
    setup,
    test: script === '' || script.includes('no test specified') ? null : test,
  });
  const named = typeof packageManager === 'string' ? packageManager.split('@')[0] : undefined;
  const uses = (tool: string, ...locks: string[]): boolean =>
    named ? named === tool : locks.some((lock) => files.has(lock));
  if (uses('pnpm', 'pnpm-lock.yaml')) return commands('pnpm install', 'pnpm test');
  if (uses('yarn', 'yarn.lock')) return commands('yarn install', 'yarn test');
  if (uses('bun', 'bun.lock', 'bun.lockb')) return commands('bun install', 'bun run test');
  if (files.has('package-lock.json') || files.has('npm-shrinkwrap.json')) return commands('npm ci', 'npm test');
  const needsPackages = /"(dependencies|devDependencies|workspaces)"/.test(text);
  return { ...commands('npm install --no-package-lock', 'npm test'), ...(needsPackages ? {} : { setup: null }) };
}

function python(files: TopFiles): Commands {
  const names = [...files.keys()];
  const project = files.get('pyproject.toml') ?? '';
  const requirements = names.filter((name) => /^requirements([-_](dev|test))?\.txt$/.test(name));
  const isPackage = files.has('setup.py') || /^\[(project|build-system)\]/m.test(project);
  if (
    !isPackage &&
    requirements.length === 0 &&
    !names.some((name) => /\.py$|^py(test\.ini|project\.toml)$/.test(name))
  )
    return NONE;
  const hasTests =
    project.includes('[tool.pytest') ||
    names.some((name) => /^(tests?|pytest\.ini|conftest\.py|test_.*\.py|.*_test\.py)$/.test(name));
  const commands = (setup: string | null, test: string): Commands => ({ setup, test: hasTests ? test : null });
  if (files.has('uv.lock')) return commands('uv sync --all-extras', 'uv run --with pytest pytest');
  if (files.has('poetry.lock')) return commands('poetry install', 'poetry run pytest');
  const wanted = [...requirements.map((name) => `-r ${name}`), ...(isPackage ? ["-e '.[dev,test]'"] : [])];
  if (wanted.length === 0) return commands(null, 'python3 -m pytest');
  return commands(
    `python3 -m venv .venv && .venv/bin/pip install pytest ${wanted.join(' ')}`,
    '.venv/bin/python -m pytest',
  );
}

const BY_FILE: readonly (readonly [file: string, setup: string | null, test: string])[] = [
  ['go.mod', 'go mod download', 'go test ./...'],
  ['Cargo.toml', 'cargo fetch', 'cargo test'],
  ['mix.exs', 'mix deps.get', 'mix test'],
  ['gradlew', null, './gradlew --no-daemon test'],
  ['pom.xml', null, 'mvn --batch-mode test'],
  ['.rspec', 'bundle install', 'bundle exec rspec'],
];

function make(files: TopFiles): string | null {
  const text = MAKEFILES.map((name) => files.get(name)).find((found) => found !== undefined) ?? '';
  const target = ['test', 'check'].find((name) => new RegExp(`^${name}[ \\t]*::?(?![:=])`, 'm').test(text));
  return target ? `make ${target}` : null;
}

/** The first toolchain that has tests decides. Without one, a Makefile's `test` or `check` does. */
export function detectCommands(files: TopFiles): Commands {
  const compiled = BY_FILE.filter(([file]) => files.has(file)).map(([, setup, test]) => ({ setup, test }));
  const found = [node(files), ...compiled, python(files)];
  return (
    found.find(({ test }) => test) ?? { setup: found.find(({ setup }) => setup)?.setup ?? null, test: make(files) }
  );
}

export async function commandsAt(
  mirror: Actor,
  commit: string,
  given: { setup?: string; test?: string } = {},
): Promise<Commands> {
  const files = new Map<string, string>();
  for (const line of linesOf(await git(mirror, 'ls-tree', commit))) {
    const [, type, id = '', name = ''] = /^\d+ (\w+) (\w+)\t(.*)/.exec(line) ?? [];
    files.set(name, type === 'blob' && READ.includes(name) ? await git(mirror, 'cat-file', 'blob', id) : '');
  }
  const detected = detectCommands(files);
  const choose = (kind: keyof Commands): string | null =>
    given[kind] === 'none' ? null : (given[kind] ?? detected[kind]);
  return { setup: choose('setup'), test: choose('test') };
}
