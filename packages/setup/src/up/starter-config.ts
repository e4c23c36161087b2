import { readText, writeAtomically } from '@agent-cpr/files';

const BYTES_MAX = 256 * 1024;

const starterConfig = (url: string): string => `# Written by \`cpr up\`. Once you edit this file, it is left as it is.
nats:
  servers: [${url}]
`;

/** Points a new CPR_HOME at the server. A file that differs at all from what was written here is the user's. */
export async function writeStarterConfig(file: string, url: string): Promise<void> {
  const existing = (await readText(file, BYTES_MAX))?.text;
  const writtenUrl = /nats:\/\/127\.0\.0\.1:\d+/.exec(existing ?? '')?.[0] ?? '';
  if (existing === undefined || existing === starterConfig(writtenUrl)) await writeAtomically(file, starterConfig(url));
}
