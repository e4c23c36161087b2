import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

/** The folder that holds this package's bin/, dist/ and systemd/. */
export function packageRoot(): string {
  let folder = dirname(fileURLToPath(import.meta.url));
  while (!existsSync(join(folder, 'package.json')) && folder !== dirname(folder)) folder = dirname(folder);
  return folder;
}

/** The absolute command line that starts one of this package's programs. */
export function ownProgram(
  name:
    'cpr' | 'agent-cpr' | 'task' | 'practice' | 'mcp' | 'orchestrator' | 'worker' | 'bridge' | 'gate' | 'web' | 'sweep',
): [string, ...string[]] {
  const isExecutable = name === 'cpr' || name === 'agent-cpr';
  const script = isExecutable
    ? [join(packageRoot(), 'bin', `${name}.cjs`)]
    : [join(packageRoot(), 'dist', 'launch.cjs'), name];
  return [process.execPath, ...script];
}
