import { dirname, resolve } from 'node:path';
import { parseYamlFile } from '@agent-cpr/config';
import { readText } from '@agent-cpr/files';
import { MeshError } from '@agent-cpr/protocol';
import * as z from 'zod';
import { readToken, settingsPath, type OpsSettings } from '../core/settings.ts';

const FILE_BYTES_MAX = 1024 * 1024;
const MANUAL = 'docs/ops-kubernetes.md';

export type ClusterSettings = NonNullable<OpsSettings['kubernetes']>;

export interface Login {
  url: string;
  /** PEM. Without it, Node's own authorities are trusted. */
  ca: string | undefined;
  token: string;
}

const word = z.string().nullish();
const kubeconfigSchema = z.object({
  'current-context': word,
  contexts: z.array(z.object({ name: word, context: z.object({ cluster: word, user: word }) })).nullish(),
  users: z.array(z.object({ name: word, user: z.object({ token: word, tokenFile: word }).nullish() })).nullish(),
  clusters: z
    .array(
      z.object({
        name: word,
        cluster: z.object({ server: word, 'certificate-authority': word, 'certificate-authority-data': word }),
      }),
    )
    .nullish(),
});

export function clusterSettings({ kubernetes, file }: OpsSettings): ClusterSettings {
  if (kubernetes) return kubernetes;
  throw new MeshError('config', `${file} names no cluster.`, { nextStep: `Add a kubernetes block. See ${MANUAL}.` });
}

/** Only what the settings name. A default kubeconfig is usually an administrator's. */
export async function loadLogin(settings: OpsSettings): Promise<Login> {
  const { url = '', ca_file, token_file = '', kubeconfig, context } = clusterSettings(settings);
  if (kubeconfig) return fromKubeconfig(settings, settingsPath(settings, kubeconfig), context);
  const ca = ca_file && (await readNamed(settingsPath(settings, ca_file)));
  return { url, ca, token: await readToken(settings, token_file) };
}

async function fromKubeconfig(settings: OpsSettings, path: string, chosen: string | undefined): Promise<Login> {
  const refusal = (fault: string, nextStep: string): MeshError =>
    new MeshError('config', `${path} ${fault}.`, { nextStep });
  const file = parseYamlFile(path, await readNamed(path), kubeconfigSchema, undefined, { manual: MANUAL }).value;
  const wanted = chosen ?? file['current-context'];
  const context = file.contexts?.find(({ name }) => name === wanted)?.context;
  if (!context) throw refusal(`has no context "${wanted ?? ''}"`, 'Set kubernetes.context to one that it has.');

  const cluster = file.clusters?.find(({ name }) => name === context.cluster)?.cluster;
  if (!cluster?.server?.startsWith('https://') || !URL.canParse(cluster.server))
    throw refusal('gives no https:// server for that context', 'Correct its cluster entry.');

  const beside = (named: string): string => resolve(dirname(path), named);
  const user = file.users?.find(({ name }) => name === context.user)?.user;
  const token = user?.tokenFile ? await readToken(settings, beside(user.tokenFile)) : user?.token?.trim();
  if (!token)
    throw refusal(
      'has no token for that context. Client certificates and login programs are not used',
      `Make the read-only account in ${MANUAL}, and give its token.`,
    );

  const { 'certificate-authority': caFile, 'certificate-authority-data': caData } = cluster;
  const login = { url: cluster.server, token };
  if (caData) return { ...login, ca: Buffer.from(caData, 'base64').toString() };
  return { ...login, ca: caFile ? await readNamed(beside(caFile)) : undefined };
}

async function readNamed(path: string): Promise<string> {
  const file = await readText(path, FILE_BYTES_MAX);
  if (file?.text.trim()) return file.text;
  throw new MeshError('config', `${path} ${file ? 'is empty' : 'does not exist'}.`, {
    nextStep: `Correct the path. ${MANUAL} shows how to make the file.`,
  });
}
