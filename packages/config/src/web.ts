import { join } from 'node:path';
import { readText } from '@agent-cpr/files';
import { isLoopback, isLoopbackUrl } from '@agent-cpr/http';
import { isRecord, MeshError, nameSchema, parseJson } from '@agent-cpr/protocol';
import type * as z from 'zod';
import { httpUrl, section, text, wholeNumber, yesOrNo } from './fields.ts';
import { loadSection } from './load.ts';
import type { Paths, Variables } from './paths.ts';

export const WEB_PORT = 8722;
export const WEB_TOKEN_RULE = '24 to 512 printable ASCII characters, with no spaces';
const RECORD_BYTES_MAX = 8192;

/** The `web` block. */
export interface WebSettings {
  host: string;
  port?: number;
  /** Where browsers reach the page, when that is through a proxy or by another name. */
  public_url?: string;
  token?: string;
  actions: boolean;
  /** The identity whose key it uses. */
  as?: string;
}

/** What a web service that has got through its start says of itself. */
export interface WebRecord {
  pid: number;
  url: string;
  /** Set when it made its own token. */
  token_file?: string;
}

export const isWebToken = (typed: string): boolean => /^[!-~]{24,512}$/.test(typed);

/** A function, as most runs of `cpr` never read this block. */
export function webSchema(): z.ZodType<WebSettings> {
  return section({
    host: text.default('127.0.0.1'),
    port: wholeNumber(0, 65_535).optional(),
    public_url: httpUrl
      .refine((typed) => /^\w+:\/\/[^/?#@]+\/?$/.test(typed), 'must have no path or login, as in https://mesh.example')
      .optional(),
    token: text.refine(isWebToken, `must be ${WEB_TOKEN_RULE}. \`openssl rand -hex 24\` makes one`).optional(),
    actions: yesOrNo.default(false),
    as: text.pipe(nameSchema).optional(),
  });
}

export async function loadWebSettings(paths: Paths, env: Variables = process.env): Promise<WebSettings> {
  const schema = webSchema();
  const settings = (await loadSection(paths, 'web', schema, { env, manual: 'docs/web.md' })) ?? schema.parse({});
  const { host, public_url, token } = settings;
  if (token !== undefined || (isLoopback(host) && (!public_url || isLoopbackUrl(public_url)))) return settings;
  throw new MeshError('config', `Without a token the page cannot be offered at ${public_url ?? host}.`, {
    nextStep: 'Set web.token to what `openssl rand -hex 24` prints, or remove web.host and web.public_url.',
  });
}

export const webFolder = ({ stateDir }: Paths): string => join(stateDir, 'web');
export const webRecordFile = (paths: Paths): string => join(webFolder(paths), 'running.json');

/** Of the service that started last here, which may have ended since. */
export async function readWebRecord(paths: Paths): Promise<WebRecord | undefined> {
  const record = parseJson((await readText(webRecordFile(paths), RECORD_BYTES_MAX))?.text ?? '');
  if (!isRecord(record) || typeof record.pid !== 'number' || typeof record.url !== 'string') return undefined;
  const { pid, url, token_file } = record;
  return { pid, url, token_file: typeof token_file === 'string' ? token_file : undefined };
}
