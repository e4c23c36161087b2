import { writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { callReference } from './reference/calls.ts';
import { cliReference } from './reference/cli.ts';
import { commandReference } from './reference/commands.ts';

/** What makes each generated page, by its path in the repository. */
export const GENERATED_PAGES: Record<string, () => string | Promise<string>> = {
  'docs/cli-reference.md': cliReference,
  'docs/commands.md': commandReference,
  'docs/calls.md': callReference,
};

if (process.argv[1] === fileURLToPath(import.meta.url))
  for (const [path, generate] of Object.entries(GENERATED_PAGES))
    writeFileSync(new URL(`../${path}`, import.meta.url), await generate());
