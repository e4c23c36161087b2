import { findingIdSchema } from '@agent-cpr/calls';
import type { Config } from '@agent-cpr/config';
import { loadOpsSettings, type OpsSettings } from '@agent-cpr/ops';
import { MeshError } from '@agent-cpr/protocol';
import type { Command } from 'commander';
import { configOf } from '../globals.ts';

/** The config and the crew's settings that this command line means. */
export async function opsSettingsOf(command: Command): Promise<{ config: Config; settings: OpsSettings }> {
  const config = await configOf(command);
  return {
    config,
    settings: await loadOpsSettings(config, command.optsWithGlobals<{ ops?: string }>().ops, process.env),
  };
}

/** The command's first argument, as the id of a finding. */
export function findingIdOf({ args: [id = ''] }: Command): string {
  if (findingIdSchema.safeParse(id).success) return id;
  throw new MeshError('usage', `${JSON.stringify(id)} cannot be a finding's id.`, { nextStep: 'cpr ops findings' });
}
