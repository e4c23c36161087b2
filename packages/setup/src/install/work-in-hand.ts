import { join } from 'node:path';
import type { Paths } from '@agent-cpr/config';
import { readText } from '@agent-cpr/files';
import { counted, isRecord, parseJson } from '@agent-cpr/protocol';

const RECORD_BYTES_MAX = 1024;
const WORK_OF: Partial<Record<string, string>> = { worker: 'run', bridge: 'turn' };

/** What stopping this process of a service would cut short, such as "2 runs". Undefined when it is idle. */
export async function workInHand(
  { stateDir }: Paths,
  program: string,
  pid: number | undefined,
): Promise<string | undefined> {
  const noun = WORK_OF[program];
  if (!noun) return undefined;
  const file = await readText(join(stateDir, program, 'running.json'), RECORD_BYTES_MAX).catch(() => undefined);
  const record = parseJson(file?.text ?? '');
  const running = isRecord(record) && record.pid === pid ? record.running : 0;
  return typeof running === 'number' && running > 0 ? counted(running, noun) : undefined;
}
