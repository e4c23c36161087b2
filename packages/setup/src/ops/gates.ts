import { readdir } from 'node:fs/promises';
import { dirname } from 'node:path';
import { exchange, newInbox } from '@agent-cpr/bus';
import { opsSubjects } from '@agent-cpr/calls';
import type { Config } from '@agent-cpr/config';
import { gateFile, loadGateSettings, type GateSettings } from '@agent-cpr/gates';
import { isName, MeshError, subjects } from '@agent-cpr/protocol';
import { asCaller } from '../caller.ts';

/** The gates that have a settings file beside this config. */
export async function gatesHere({ paths }: Config): Promise<string[]> {
  const files = await readdir(dirname(gateFile(paths, 'any'))).catch(() => []);
  return files
    .flatMap((file) => /^(.+)\.yaml$/.exec(file)?.[1] ?? [])
    .filter(isName)
    .sort();
}

export function settingsOfGate({ paths }: Config, name: string): Promise<GateSettings> {
  return loadGateSettings(name, gateFile(paths, name), paths.stateDir);
}

/** A refusal counts too: a gate need not serve whoever asks. */
export function doesGateAnswer(config: Config, gate: string, timeoutMs: number): Promise<boolean> {
  return asCaller(config, { label: 'cpr gate check', timeoutMs }, async (connection, sender) => {
    const [subject, inbox] = [opsSubjects.gate(gate, sender), newInbox(subjects.inbox(sender))];
    const { kind } = await exchange(connection, subject, inbox, { op: 'status' }, timeoutMs);
    if (kind === 'refused') throw new MeshError('forbidden', `The NATS server does not let ${sender} ask gates.`);
    return kind === 'reply';
  });
}
