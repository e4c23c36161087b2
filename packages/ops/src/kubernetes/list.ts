import { MeshError } from '@agent-cpr/protocol';
import * as z from 'zod';
import type { OpsContext } from '../core/types.ts';
import { clusterSettings, loadLogin } from './login.ts';
import { send, valueOf, type Api } from './request.ts';

const ATTEMPTS_MAX = 3;
const PAGES_MAX = 2000;
const LIST_MIB_MAX = 512;
const GONE = 410;

export async function openApi({ settings, signal }: OpsContext): Promise<Api> {
  return { ...(await loadLogin(settings)), signal };
}

/** Every object of a kind, or an error: never a part. Only the fields in `item` are kept. */
export async function listAll<Item>(
  context: OpsContext,
  path: string,
  item: z.ZodType<Item>,
  filter: Record<string, string> = {},
): Promise<Item[]> {
  const api = await openApi(context);
  const query = { ...filter, limit: String(clusterSettings(context.settings).page_size) };
  for (let attempt = 0; attempt < ATTEMPTS_MAX; attempt++) {
    const items = await readPages(api, path, item, query);
    if (items) return items;
  }
  throw new MeshError('failed', `The list of ${path} expired ${ATTEMPTS_MAX} times before its last page.`, {
    nextStep: 'Raise kubernetes.page_size.',
  });
}

/** Undefined when the server has dropped the snapshot that the pages came from. */
async function readPages<Item>(
  api: Api,
  path: string,
  item: z.ZodType<Item>,
  query: Record<string, string>,
): Promise<Item[] | undefined> {
  const pageSchema = z.object({
    metadata: z.object({ continue: z.string().nullish() }),
    items: z.array(item).nullable(),
  });
  const pages: Item[][] = [];
  const parameters = new URLSearchParams(query);
  for (let bytes = 0; pages.length < PAGES_MAX && bytes <= LIST_MIB_MAX * 2 ** 20;) {
    const answer = await send(api, `${path}?${parameters.toString()}`);
    if (answer.status === GONE) return undefined;
    const { metadata, items } = valueOf(answer, pageSchema);
    pages.push(items ?? []);
    if (!metadata.continue) return pages.flat();
    parameters.set('continue', metadata.continue);
    bytes += answer.bytes;
  }
  throw new MeshError('limit_reached', `The list of ${path} is over ${PAGES_MAX} pages or ${LIST_MIB_MAX} MiB.`, {
    nextStep: 'Raise kubernetes.page_size, or delete objects that are left over.',
  });
}
