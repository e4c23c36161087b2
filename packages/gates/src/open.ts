import { readText } from '@agent-cpr/files';
import { giteaForge } from '@agent-cpr/forge';
import { MeshError } from '@agent-cpr/protocol';
import { forgeOutlet } from './forge-outlet.ts';
import { Gate } from './gate.ts';
import { fileOutlet } from './outlet.ts';
import type { GateSettings } from './settings.ts';

const TOKEN_BYTES_MAX = 4096;

/** `signal` cuts short a wait for the forge. What was checked then stays queued. */
export async function openGate(settings: GateSettings, signal?: AbortSignal): Promise<Gate> {
  if (!settings.forge) return new Gate(settings, fileOutlet(settings.output_folder), []);
  const { url, token_file: path } = settings.forge;
  const token = (await readText(path, TOKEN_BYTES_MAX))?.text.trim();
  if (token === undefined)
    throw new MeshError('config', `There is no file ${path}.`, {
      nextStep: "Put the gate's token there, readable by the gate's user alone.",
    });
  return new Gate(settings, forgeOutlet(giteaForge({ url, token, signal }), settings), [token]);
}
