import { join } from 'node:path';
import { build } from 'esbuild';

/** The web page: index.html, app.js, app.css and icon.svg in dist/web. */
export async function buildPage(root: string): Promise<void> {
  await build({
    absWorkingDir: join(root, 'services/web/page'),
    entryPoints: [
      { in: 'main.tsx', out: 'app' },
      { in: 'styles/app.css', out: 'app' },
      { in: 'index.html', out: 'index' },
      { in: 'icon.svg', out: 'icon' },
    ],
    loader: { '.html': 'copy', '.svg': 'copy' },
    outdir: join(root, 'dist/web'),
    bundle: true,
    minify: true,
    format: 'esm',
    target: 'es2022',
    logLevel: 'warning',
  });
}
