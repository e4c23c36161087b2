import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { pollUntil } from '@agent-cpr/proc';
import type { Gateway } from './gateway.ts';
import type { Message, Session } from './store.ts';

const HOLD_MS_MAX = 600_000;
const TOOL_CALLS = JSON.stringify([{ id: 'call_1', type: 'function', function: { name: 'todo', arguments: '{}' } }]);

interface Turn {
  answer: string;
  onText?: (text: string) => void;
  isInterrupted?: () => boolean;
}

/**
 * Plays one turn, and returns whether it was answered. Words in the message stand in for a model's behaviour:
 * PRACTICE_TOOL uses a tool first, PRACTICE_HOLD waits for a file named release-turns, and PRACTICE_FAIL fails.
 */
export async function runTurn(
  { home, store, log }: Gateway,
  session: Session,
  text: string,
  turn: Turn,
): Promise<boolean> {
  const add = (message: Message): void => {
    store.append(session, [message]);
    if (message.role === 'assistant') turn.onText?.(message.content);
  };
  add({ role: 'user', content: text });
  if (text.includes('PRACTICE_TOOL')) {
    add({ role: 'assistant', content: 'Let me look.', tool_calls: TOOL_CALLS, finish_reason: 'tool_calls' });
    add({ role: 'tool', content: '{"todos": []}', tool_call_id: 'call_1' });
  }
  if (text.includes('PRACTICE_HOLD'))
    await pollUntil(() => turn.isInterrupted?.() || existsSync(join(home, 'release-turns')), HOLD_MS_MAX);
  if (turn.isInterrupted?.()) {
    log('INFO', 'SSE client disconnected; interrupted agent task', session.id);
    return false;
  }
  if (text.includes('PRACTICE_FAIL')) return false;
  add({ role: 'assistant', content: turn.answer, finish_reason: 'stop' });
  return true;
}
