import { isRecord, messageOf, parseJson, systemCodeOf } from '@agent-cpr/protocol';
import { mappingAt, textOf } from '../config/tree.ts';
import { withStore } from '../sessions/store.ts';
import { finalAnswer } from './answer.ts';
import { observeGateway, type ApiServer } from './api.ts';
import { open } from './http.ts';
import { markOf, rowsSince, type Mark } from './transcript.ts';

const STREAM_CHARS_KEPT = 1024 * 1024;
/** In code points. Hermes drops the rest of a longer message without a word. */
const PROMPT_CHARS_MAX = 65_536;

export type ChatTurnEnd =
  | { state: 'completed'; answer: string }
  /** `not_started`: Hermes cannot have begun it, so it is safe to try again. */
  | { state: 'failed' | 'not_started'; reason: string };

export interface ChatTurn {
  home: string;
  api: ApiServer;
  sessionId: string;
  prompt: string;
  /** Closes the stream, upon which Hermes interrupts the turn. */
  signal: AbortSignal;
}

/** Runs one turn in a session, unless a chat turn is in progress. A reason never quotes Hermes or the model. */
export async function runChatTurn(turn: ChatTurn): Promise<ChatTurnEnd> {
  const { home, api, sessionId, prompt, signal } = turn;
  if (Array.from(prompt).length > PROMPT_CHARS_MAX)
    return {
      state: 'failed',
      reason: 'With its parts, the message is over the 65,536 characters that Hermes reads. Send less at a time.',
    };
  const progress = { hasConnected: false };
  try {
    // In this order, a chat turn either shows as busy or is stored wholly after the mark.
    const mark = await withStore(home, 'read', ({ db }) => markOf(db, sessionId));
    if ((await observeGateway(home, api)) === 'busy')
      return { state: 'not_started', reason: 'The agent is answering in a chat.' };
    const response = await open(`${api.origin}/v1/chat/completions`, {
      headers: { ...api.headers, 'x-hermes-session-id': sessionId },
      body: JSON.stringify({ stream: true, messages: [{ role: 'user', content: prompt }] }),
      signal,
      onConnect: () => (progress.hasConnected = true),
    });
    if (response.statusCode === 200) return await endOf(turn, mark, await readStream(response));
    response.destroy();
    const status = response.statusCode ?? 0;
    const reason = `Hermes refused the turn (HTTP ${status}).`;
    return { state: [401, 403, 429].includes(status) ? 'not_started' : 'failed', reason };
  } catch (error) {
    if (!progress.hasConnected) return { state: 'not_started', reason: messageOf(error) };
    const cause = systemCodeOf(error) ?? 'cut short';
    return { state: 'failed', reason: `The gateway was lost in the middle of the turn (${cause}): outcome unknown.` };
  }
}

async function endOf({ home, sessionId, prompt }: ChatTurn, mark: Mark, streamed: string): Promise<ChatTurnEnd> {
  const rows = await withStore(home, 'read', ({ db }) => rowsSince(db, sessionId, mark)).catch(() => undefined);
  if (!rows)
    return { state: 'failed', reason: "The turn ran, but Hermes' session store cannot be read: outcome unknown." };
  const answer = finalAnswer({ prompt, streamed, rows, wasSettled: mark.isSettled });
  if (answer !== undefined) return { state: 'completed', answer };
  return { state: 'failed', reason: "The turn ended without an answer. Hermes' logs/agent.log says why." };
}

/** The end of the text in a stream of chat completion chunks. Throws if the stream is cut short. */
async function readStream(pieces: AsyncIterable<string>): Promise<string> {
  let [text, rest] = ['', ''];
  for await (const piece of pieces) {
    const lines = (rest + piece).split('\n');
    rest = (lines.pop() ?? '').slice(0, STREAM_CHARS_KEPT);
    for (const line of lines) {
      if (line.trim() === 'data: [DONE]') return text;
      const chunk = line.startsWith('data:') ? parseJson(line.slice('data:'.length)) : undefined;
      if (isRecord(chunk) && Array.isArray(chunk.choices)) text += textOf(mappingAt(chunk.choices[0], 'delta').content);
    }
    if (text.length > 2 * STREAM_CHARS_KEPT) text = text.slice(-STREAM_CHARS_KEPT);
  }
  throw new Error('The stream ended early.');
}
