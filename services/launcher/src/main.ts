import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Script } from 'node:vm';

/** What the entry file of every bundle exports. */
export interface Program {
  main(args: string[]): Promise<void> | void;
}

type ModuleWrapper = (module: { exports: unknown }, load: NodeJS.Require, filename: string) => void;

/** Evaluates one bundle. V8 rejects a code cache made by another Node, and compiles the source instead. */
export function loadBundle(
  file: string,
  load: NodeJS.Require,
  cachedData?: Buffer,
): { script: Script; program: Program } {
  // Bundles are ASCII. Joined as text, this would be on V8's heap twice.
  const parts = [Buffer.from('(function(module,require,__filename){'), readFileSync(file), Buffer.from('\n})')];
  const script = new Script(Buffer.concat(parts).toString('latin1'), { filename: file, cachedData });
  const bundle = { exports: {} as Program };
  (script.runInThisContext() as ModuleWrapper)(bundle, load, file);
  return { script, program: bundle.exports };
}

/** Runs the named bundle from this folder. Plain CommonJS with a code cache starts in half the time of ESM. */
export function launch(name: string, args: string[] = process.argv.slice(2)): void {
  // These two have a syntax of their own, and agents start `a2a` once for each message.
  if (name === 'cpr' && (args[0] === 'a2a' || args[0] === 'a2a-spawn')) return launch(args[0], args.slice(1));
  if (name === 'cpr' && (args[0] === 'ping' || args[0] === 'status')) return launch('recovery', args);
  const file = join(dirname(__filename), `${name}.cjs`);
  void loadBundle(file, require, readFileSync(`${file}.cache`)).program.main(args);
}

// `node launch.cjs NAME ARGS...` starts the bundles that have no executable of their own.
if (typeof require === 'function' && require.main === module) launch(process.argv[2] ?? '', process.argv.slice(3));
