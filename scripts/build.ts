import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { generateDtsBundle } from 'dts-bundle-generator';
import { buildBundles, ROOT } from './bundles.ts';

await buildBundles();

const types: string[] = generateDtsBundle(
  [{ filePath: join(ROOT, 'packages/client/src/index.ts'), output: { noBanner: true, exportReferencedTypes: false } }],
  { preferredConfigPath: join(ROOT, 'tsconfig.json') },
);
writeFileSync(join(ROOT, 'dist/index.d.ts'), types.join('\n'));
