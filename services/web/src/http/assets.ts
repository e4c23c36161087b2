import { readdir, readFile } from 'node:fs/promises';
import type { ServerResponse } from 'node:http';
import { extname, join } from 'node:path';
import { sendBody, sendIfUnchanged, sha256 } from '@agent-cpr/http';
import { Refusal } from './refusal.ts';

const TYPES: Record<string, string> = {
  '.html': 'text/html; charset=utf-8',
  '.js': 'text/javascript; charset=utf-8',
  '.css': 'text/css; charset=utf-8',
  '.svg': 'image/svg+xml',
  '.png': 'image/png',
  '.ico': 'image/x-icon',
  '.webmanifest': 'application/manifest+json',
};

export type Assets = Map<string, { body: Buffer; type: string; etag: string }>;

/** Read once, so that no request ever names a file, and an upgrade cannot mix a new page with an old server. */
export async function loadAssets(folder: string): Promise<Assets> {
  const assets: Assets = new Map();
  for (const entry of await readdir(folder, { withFileTypes: true }).catch(() => [])) {
    if (!entry.isFile()) continue;
    const body = await readFile(join(folder, entry.name));
    const etag = `"${sha256(body.toString('latin1')).toString('hex', 0, 16)}"`;
    assets.set(`/${entry.name}`, { body, etag, type: TYPES[extname(entry.name)] ?? 'application/octet-stream' });
  }
  return assets;
}

export function sendAsset(assets: Assets, path: string, response: ServerResponse): void {
  const asset = assets.get(path === '/' ? '/index.html' : path);
  if (assets.size === 0) throw new Refusal(404, 'The page has not been built.', { nextStep: 'Run `npm run build`.' });
  if (!asset) throw new Refusal(404, 'There is nothing at this address.', { nextStep: 'The page is at /.' });
  const headers = { etag: asset.etag, 'cache-control': 'no-cache' };
  if (!sendIfUnchanged(response, headers))
    sendBody(response, 200, asset.body, { ...headers, 'content-type': asset.type });
}
