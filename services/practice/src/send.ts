import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { parseArgs } from 'node:util';
import { MeshError } from '@agent-cpr/protocol';
import { readSettings } from './settings.ts';

/** `hermes send`. With no chat platform to talk to, it adds a line to sent.jsonl. */
export async function send(home: string, args: string[]): Promise<void> {
  const { faults, platforms } = await readSettings(home);
  if (faults.version === '0.11') throw new MeshError('usage', "hermes: error: invalid choice: 'send'");
  const options = { to: { type: 'string' }, file: { type: 'string' }, json: { type: 'boolean' } } as const;
  const { to, file } = parseArgs({ args, options }).values;
  if (to === undefined || file !== '-') throw new MeshError('usage', 'send takes --to TARGET --json --file -');
  const [platform = '', chat_id] = to.split(':');
  if (!platforms.includes(platform) || faults.failed_platforms.includes(platform)) {
    console.log(JSON.stringify({ error: `Platform '${platform}' is not configured.` }));
    process.exitCode = 1;
    return;
  }
  const line = JSON.stringify({ to, text: await text(process.stdin) });
  appendFileSync(join(home, 'sent.jsonl'), `${line}\n`, { mode: 0o600 });
  console.log(JSON.stringify({ success: true, platform, chat_id, message_id: String(Date.now()) }));
}
