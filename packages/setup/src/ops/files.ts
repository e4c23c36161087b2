import { existsSync } from 'node:fs';
import { membersOf, type Config, type Mesh } from '@agent-cpr/config';
import { writeAtomically } from '@agent-cpr/files';
import { GATE_KINDS, gateFile } from '@agent-cpr/gates';
import { reportsFolderOf, stateFolderOf, type OpsSettings } from '@agent-cpr/ops';
import { ConfigEdit } from '../mesh/config-edit.ts';
import { starterGate, starterSettings } from './starters.ts';

export interface FilePlan {
  file: string;
  action: 'added' | 'changed' | 'kept';
  save(): Promise<unknown>;
}

const added = (file: string, text: string): FilePlan => ({
  file,
  action: 'added',
  save: () => writeAtomically(file, text),
});

/** A file of the user's gains only the state folder, without which a job and a command typed by hand would keep two. */
export async function planSettings(config: Config, settings: OpsSettings): Promise<FilePlan> {
  const { file } = settings;
  const state_folder = stateFolderOf(config, settings);
  if (!existsSync(file))
    return added(file, starterSettings({ state_folder, reports_folder: reportsFolderOf({ config, settings }) }));
  if (settings.state_folder) return { file, action: 'kept', save: () => Promise.resolve() };
  const edit = await ConfigEdit.open(file);
  edit.set(['state_folder'], state_folder);
  return { file, action: 'changed', save: () => edit.save() };
}

/** A gate that was invited runs elsewhere, and has its file there. */
export function planGateFiles(config: Config, settings: OpsSettings, mesh: Mesh | undefined): FilePlan[] {
  return GATE_KINDS.flatMap((kind) => {
    const name = settings.gates[kind];
    if (name === undefined) return [];
    const isInvited = mesh && membersOf(mesh).some((member) => member.name === name && member.origin === 'invite');
    const file = gateFile(config.paths, name);
    return isInvited || existsSync(file) ? [] : added(file, starterGate(name, kind, settings));
  });
}
