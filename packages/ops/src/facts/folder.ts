import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { OPS_LIMITS } from '@agent-cpr/calls';
import { readText } from '@agent-cpr/files';
import { MeshError, messageOf, systemCodeOf } from '@agent-cpr/protocol';
import { parseFacts } from './parse.ts';
import type { FactsFailure, KnownHost, LoadedFacts } from './types.ts';

const FILES_AT_ONCE = 16;

function decodeJson(bytes: Uint8Array, text: string): unknown {
  // A redirect in Windows PowerShell writes UTF-16.
  const isUtf16 = bytes[0] === 0xff && bytes[1] === 0xfe;
  try {
    return JSON.parse(isUtf16 ? new TextDecoder('utf-16le').decode(bytes) : text);
  } catch {
    // The parser's own message would quote the file.
    throw new Error('It is not JSON, or was cut short.');
  }
}

async function readHost(folder: string, name: string): Promise<KnownHost | FactsFailure> {
  const host = name.slice(0, -'.json'.length);
  try {
    const file = await readText(join(folder, name), OPS_LIMITS.factsBytes);
    if (!file) throw new Error('It is a link to nothing.');
    const facts = parseFacts(decodeJson(file.bytes, file.text));
    if (facts.host.toLowerCase() !== host.toLowerCase())
      throw new Error(`It holds the facts of ${facts.host}, so name it ${facts.host}.json.`);
    const atMs = Math.min(Date.parse(facts.collected_at), file.modifiedMs);
    return { host: facts.host, facts, atMs, origin: 'folder' };
  } catch (error) {
    return { scope: host, message: `Cannot use the facts file ${name}. ${messageOf(error)}` };
  }
}

/** Reads each HOST.json. A bad file costs only its host. */
export async function readFactsFolder(folder: string): Promise<LoadedFacts> {
  const nextStep = 'Correct facts.folder in ops.yaml.';
  const entries = await readdir(folder).catch((cause: unknown) => {
    const code = systemCodeOf(cause) ?? 'unknown error';
    throw new MeshError('config', `Cannot read the facts folder ${folder} (${code}).`, { nextStep, cause });
  });
  const names = entries.filter((name) => /^[^.].*\.json$/i.test(name)).sort();
  if (names.length > OPS_LIMITS.hosts)
    throw new MeshError('config', `${folder} has over ${OPS_LIMITS.hosts} JSON files, the most that are read.`, {
      nextStep,
    });
  const loaded: LoadedFacts = { hosts: [], failures: [] };
  for (let start = 0; start < names.length; start += FILES_AT_ONCE) {
    const batch = names.slice(start, start + FILES_AT_ONCE);
    for (const one of await Promise.all(batch.map((name) => readHost(folder, name))))
      if ('facts' in one) loaded.hosts.push(one);
      else loaded.failures.push(one);
  }
  return loaded;
}
