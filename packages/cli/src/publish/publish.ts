import { join } from 'node:path';
import type { GateRequest, GateResult } from '@agent-cpr/calls';
import type { Config } from '@agent-cpr/config';
import {
  describeResult,
  openGate,
  parseGateSettings,
  postRequest,
  readOwnedFile,
  reportRequest,
  TEXT_BYTES_MAX,
} from '@agent-cpr/gates';
import { loadOpsSettings, openContext, reportsFolderOf, stateFolderOf, type OpsSettings } from '@agent-cpr/ops';
import { isName, MeshError, NAME_RULE } from '@agent-cpr/protocol';
import type { Command } from 'commander';
import { configOf, globalsOf } from '../globals.ts';
import { report } from '../output.ts';
import { clean } from '../style.ts';

export async function publish(command: Command, file: string, name?: string): Promise<void> {
  const options = command.opts<{ gate?: string; ops?: string }>();
  const config = await configOf(command);
  const settings = await loadOpsSettings(config, options.ops, process.env);
  const text = await readOwnedFile(file, process.getuid?.() ?? 0, TEXT_BYTES_MAX);
  const request = name === undefined ? postRequest(file, text) : reportRequest(name, text);
  const gate = options.gate ?? settings.gates[name === undefined ? 'posts' : 'issues'];
  const result = await (gate === undefined
    ? toFile(config, settings, request)
    : toGate(config, settings, gate, request));
  report(globalsOf(command), { ok: true, ...result }, () => [clean(describeResult(result))]);
}

async function toGate(config: Config, settings: OpsSettings, gate: string, request: GateRequest): Promise<GateResult> {
  if (!isName(gate)) throw new MeshError('usage', `A gate's name must be ${NAME_RULE}.`);
  const { context, close } = openContext('publish', { config, settings, isDryRun: false });
  return context.askGate(gate, request).finally(close);
}

/** A gate without a forge, in this process, so that a file passes the same checks. */
async function toFile(config: Config, settings: OpsSettings, request: GateRequest): Promise<GateResult> {
  const stateFolder = stateFolderOf(config, settings);
  const isPost = request.op === 'post';
  const source = JSON.stringify({
    kind: isPost ? 'posts' : 'issues',
    senders: { local: ['*'] },
    output_folder: isPost ? join(stateFolder, 'posts') : reportsFolderOf({ config, settings }),
  });
  const own = parseGateSettings('files', settings.file, source, stateFolder);
  return (await openGate({ ...own, file: "a gate's settings (docs/gates.md)" })).handle('local', request);
}
