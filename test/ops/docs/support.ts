import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import type { Card } from '@agent-cpr/hermes';
import { scratch, write } from '../../support/scratch.ts';

type Stored = Partial<Card> & { comments?: string[]; result?: string; created_at?: number; events?: object[] };

export function fakeBoard(cards: Stored[] = []) {
  const home = scratch();
  const file = write(join(home, 'board.json'), JSON.stringify({ cards }));
  const script = join(import.meta.dirname, 'hermes-kanban.cjs');
  const bin = write(join(home, 'hermes'), `#!/bin/sh\nexec '${process.execPath}' '${script}' "$@"\n`, 0o755);
  const read = (): { cards: Stored[]; losesReplies?: boolean } => JSON.parse(readFileSync(file, 'utf8'));
  const change = (edit: (board: ReturnType<typeof read>) => unknown) => {
    const board = read();
    edit(board);
    write(file, JSON.stringify(board));
  };
  return { yaml: `kanban:\n  home: ${home}\n  bin: ${bin}\n`, cards: () => read().cards, change };
}

export const completion = (content: unknown, reason = 'stop') => ({
  choices: [{ message: { role: 'assistant', content }, finish_reason: reason }],
});

/** Gives the answers in turn, and then the last again. A number is an HTTP status. */
export async function chatModel(...answers: (string | number | object)[]) {
  const requests: { url?: string; authorization?: string; body: { messages: { content: string }[] } }[] = [];
  const server = createServer(async (request, response) => {
    const answer = answers[requests.length] ?? answers.at(-1);
    const body = (await json(request)) as (typeof requests)[number]['body'];
    requests.push({ url: request.url, authorization: request.headers.authorization, body });
    if (typeof answer === 'number') response.writeHead(answer, { location: '/elsewhere' }).end();
    else response.end(JSON.stringify(typeof answer === 'string' ? completion(answer) : answer));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { requests, url, yaml: `docs:\n  model:\n    url: ${url}\n    name: qwen3\n` };
}
