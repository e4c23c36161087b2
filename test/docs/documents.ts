import { join } from 'node:path';
import { turnResultSchema } from '@agent-cpr/calls';
import { readReply } from '@agent-cpr/client';
import { loadConfig, loadWebSettings } from '@agent-cpr/config';
import { parseGateSettings } from '@agent-cpr/gates';
import { pipelineFaults, readJobFile } from '@agent-cpr/jobs';
import { loadOpsSettings } from '@agent-cpr/ops';
import { loadBridgeSettings } from '@agent-cpr/peers';
import { decodeRequest, eventSchema, heartbeatSchema } from '@agent-cpr/protocol';
import { expect } from 'vitest';
import { parse } from 'yaml';
import { parseScriptOutput } from '../../packages/ops/src/digest/scripts.ts';
import { parseFacts } from '../../packages/ops/src/facts/parse.ts';
import { BOT_TOKEN } from '../support/receivers.ts';
import { scratch, write } from '../support/scratch.ts';

const OPS_KEYS = /^(gates|forge|facts|digest|compliance|kubernetes|kubescape|kanban|docs|drift|fix)$/;

/** A value for each `${VAR}`. A bot's token has the strictest form, and passes for any other. */
export const variablesFor = (text: string) =>
  Object.fromEntries([...text.matchAll(/\$\{(\w+)\}/g)].map(([, name]) => [name, BOT_TOKEN]));

/** Gives it to the loader that its first key belongs to. */
export async function loadYaml(text: string) {
  const [firstKey] = Object.keys(parse(text));
  const folder = scratch();
  const env = { ...variablesFor(text), HOME: folder, CPR_HOME: folder };
  if (firstKey === 'jobs') expect(pipelineFaults(readJobFile('jobs.yaml', text, env).jobs)).toEqual([]);
  else if (firstKey === 'kind') parseGateSettings('gate', join(folder, 'gate.yaml'), text, folder);
  else if (OPS_KEYS.test(firstKey))
    await loadOpsSettings(await loadConfig({}, env), write(join(folder, 'ops.yaml'), text), env);
  else {
    write(join(folder, 'config.yaml'), text);
    const config = await loadConfig({}, env);
    await loadBridgeSettings(config, env);
    await loadWebSettings(config.paths, env);
  }
}

/** The reader of each kind of JSON, after a key that tells it from those below. */
const JSON_READERS: Record<string, (value: never) => unknown> = {
  ok: (reply: { command: 'ping' }) => expect(readReply(reply.command, reply).kind).not.toBe('foreign'),
  boot_id: (beat) => expect(heartbeatSchema.parse(beat)).toEqual(beat),
  kind: (event) => expect(eventSchema.parse(event)).toEqual(event),
  command: (request) => expect(decodeRequest(Buffer.from(JSON.stringify(request)))).not.toHaveProperty('error'),
  collected_at: (facts) => expect(parseFacts(facts)).toMatchObject(facts),
  rule: (finding) => parseScriptOutput(JSON.stringify(finding)),
  answer: (result) => expect(turnResultSchema.partial().parse(result)).toMatchObject(result),
};

/** A block may hold several objects, each from the start of a line. */
export function loadJson(text: string) {
  for (const part of text.split(/^(?=\{)/m)) {
    const value = JSON.parse(part);
    const key = Object.keys(JSON_READERS).find((name) => name in value);
    if (!key) throw new Error('test/docs/documents.ts knows no reader for this JSON.');
    JSON_READERS[key](value as never);
  }
}
