import { isRecord, parseJson } from '@agent-cpr/protocol';

const REPLY_START = '{"ok":';
const LINES_TRIED_MAX = 1000;

/** The reply among whatever login scripts printed around it. A script may leave its last line open. */
export function findReply(stdout: string, command: string): { text: string; agent: string } | undefined {
  const lines = stdout.split('\n').filter((line) => line.includes(REPLY_START));
  for (const line of lines.slice(-LINES_TRIED_MAX).reverse()) {
    const text = line.slice(line.indexOf(REPLY_START)).trimEnd();
    const reply = parseJson(text);
    // A request that could not be read is refused with a null command.
    if (isRecord(reply) && typeof reply.agent === 'string' && (reply.command === command || reply.command === null))
      return { text, agent: reply.agent };
  }
  return undefined;
}
