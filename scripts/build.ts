import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { buildBundles, ROOT } from './bundles.ts';
import { declarations } from './declarations.ts';

await buildBundles();
writeFileSync(join(ROOT, 'dist/index.d.ts'), declarations());
