import { join } from 'node:path';
import { generateDtsBundle } from 'dts-bundle-generator';
import { ROOT } from './bundles.ts';

/** The text of dist/index.d.ts. */
export function declarations(): string {
  const types = generateDtsBundle(
    [
      {
        filePath: join(ROOT, 'packages/client/src/library.ts'),
        output: { noBanner: true, exportReferencedTypes: false },
      },
    ],
    { preferredConfigPath: join(ROOT, 'tsconfig.json') },
  ).join('\n');
  // The generator drops the import of zod's namespace, and without it every result would be `any`.
  return / as z from ['"]zod/.test(types) ? types : `import type * as z from 'zod';\n${types}`;
}
