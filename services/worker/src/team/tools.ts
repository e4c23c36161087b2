import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { Config } from '@agent-cpr/config';
import { installTools, type InstalledTools } from '@agent-cpr/teams';
import { makeRunFolder, removeRunFolder } from '../run/folder.ts';
import { workerFolder } from '../worker.ts';

const ownFolder = (config: Config, token: string): string => join(workerFolder(config), 'tools', token);

/** Puts `a2a` where the members can run it. Another user cannot enter the worker's own folder. */
export async function provideTools(config: Config, token: string, runAs: string | undefined): Promise<InstalledTools> {
  return installTools(runAs === undefined ? ownFolder(config, token) : await makeRunFolder(token, true), runAs);
}

export async function removeTools(config: Config, token: string): Promise<void> {
  await rm(ownFolder(config, token), { recursive: true, force: true }).catch(() => undefined);
  await removeRunFolder(token);
}
