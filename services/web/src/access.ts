import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import {
  callerSettings,
  isWebToken,
  meshFiles,
  readMesh,
  WEB_TOKEN_RULE,
  webFolder,
  type Config,
} from '@agent-cpr/config';
import { readText, writeAtomically } from '@agent-cpr/files';
import { MeshError, type Role } from '@agent-cpr/protocol';
import { readMembership } from '@agent-cpr/setup';

const TOKEN_FILE_BYTES_MAX = 1024;

/** The name that actions are recorded under. Where no file here gives its roles, the mesh alone judges what it may do. */
export async function operatorOf(config: Config): Promise<string> {
  const { sender } = callerSettings(config);
  const roles = await rolesOf(config, sender);
  if (sender !== undefined && (roles.length === 0 || roles.includes('operator'))) return sender;
  throw new MeshError('config', `Actions need an operator's identity, which ${sender ?? 'this login'} is not.`, {
    nextStep: 'Name an operator with web.as or --as, or turn actions off.',
  });
}

async function rolesOf(config: Config, sender: string | undefined): Promise<readonly Role[]> {
  const files = meshFiles(config);
  const [mesh, membership] = await Promise.all([readMesh(files.record), readMembership(files.membership)]);
  const joinedAs = membership?.roles ?? [];
  // A viewer's host has no agent, so its config does not carry the name under which it joined.
  const isJoinedKey = sender === config.name || joinedAs.includes('viewer');
  return mesh?.identities.find(({ name }) => name === sender)?.roles ?? (isJoinedKey ? joinedAs : []);
}

/** The token for actions where the config sets none. It is made once, and only this user can read it. */
export async function ownToken({ paths }: Config): Promise<{ token: string; file: string }> {
  const file = join(webFolder(paths), 'token');
  const saved = (await readText(file, TOKEN_FILE_BYTES_MAX))?.text.trim();
  const token = saved ?? randomBytes(24).toString('hex');
  if (!isWebToken(token))
    throw new MeshError('config', `The token in ${file} must be ${WEB_TOKEN_RULE}.`, {
      nextStep: 'Remove the file, and a new one is made.',
    });
  if (saved === undefined) await writeAtomically(file, `${token}\n`);
  return { token, file };
}
