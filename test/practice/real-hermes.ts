import { once } from 'node:events';
import { existsSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished } from 'vitest';
import { hermesHome, type HermesHome } from '../support/hermes.ts';
import { eventually, freePort, write } from '../support/scratch.ts';

const WAIT_MS = 120_000;

/** The same helper as for the practice gateway, on an empty home, with the real `hermes` at `bin`. */
export async function realHermes(bin: string) {
  const hermes = await hermesHome();
  const outside = await startOutsideWorld(hermes.home);
  for (const name of ['state.db', 'sessions']) rmSync(join(hermes.home, name), { recursive: true });
  write(hermes.bin, `#!/bin/sh\nexec '${bin}' "$@"\n`);
  keepOnLoopback(hermes, outside.url);

  const start = async () => {
    const gateway = hermes.launch();
    await eventually(
      () => expect(hermes.state()).toMatchObject({ pid: gateway.pid, gateway_state: 'running' }),
      WAIT_MS,
    );
    return gateway;
  };
  const chat = async (chatId: string, text = 'hello') => {
    const history = await outside.say(Number(chatId), text);
    await eventually(() => expect(hermes.state().active_agents).toBe(0));
    const routing = JSON.parse(hermes.read('sessions/sessions.json'));
    return { session_id: routing[`agent:main:telegram:dm:${chatId}`].session_id, history };
  };
  return { ...hermes, start, chat, outside };
}

function keepOnLoopback({ home, setConfig }: HermesHome, url: string) {
  const settings = {
    model: { provider: 'custom', default: 'm', base_url: `${url}/v1`, api_key: 'FAKESECRET', context_length: 128_000 },
    'platforms.telegram.extra': { base_url: `${url}/bot` },
    mcp_servers: undefined,
    security: { tirith_enabled: false, allow_lazy_installs: false },
    model_catalog: { enabled: false },
    curator: { enabled: false },
    lsp: { enabled: false },
  };
  for (const [path, value] of Object.entries(settings)) setConfig(path, value);
  const variables = [
    'TELEGRAM_ALLOWED_USERS=1,2',
    'TELEGRAM_HOME_CHANNEL=1',
    // Without a list Hermes looks addresses up on the internet; the second line keeps it from using this one.
    'TELEGRAM_FALLBACK_IPS=233.252.0.1',
    'HERMES_TELEGRAM_DISABLE_FALLBACK_IPS=1',
  ];
  write(join(home, '.env'), `${variables.join('\n')}\n`);
  // Fresh caches prevent the three downloads that have no setting.
  write(join(home, '.update_check'), '{"ts": 9999999999, "behind": 0, "rev": null, "ver": "0.17.0"}');
  write(join(home, 'models_dev_cache.json'), '{"none": {"models": {}}}');
  write(join(home, 'cache/openrouter_model_metadata.json'), '{"m": {"context_length": 128000, "pricing": {}}}');
}

/**
 * Telegram, and a model that answers with the length of the history that it was given.
 * The model obeys the same words as the practice gateway.
 */
async function startOutsideWorld(home: string) {
  const sent: { chat: string; text: string }[] = [];
  const requests: { role: string; content: string }[][] = [];
  let hangUps = 0;
  const updates: object[] = [];
  const answers: number[] = [];
  let serial = Math.floor(Date.now() / 1000);
  // Hermes sorts a history by these dates, so they are finer than the seconds that Telegram gives.
  const message = (id: number) => ({ message_id: ++serial, date: Date.now() / 1000, chat: { id, type: 'private' } });

  const telegram = async (method: string, form: URLSearchParams) => {
    if (method === 'getMe') return { id: 7, is_bot: true, first_name: 'Bot', username: 'a_bot' };
    if (method === 'getUpdates') return sleep(100).then(() => updates.splice(0));
    if (method !== 'sendMessage') return true;
    sent.push({ chat: form.get('chat_id')!, text: form.get('text')!.replace(/\\(.)/g, '$1') });
    const answer = /^history(\d+)/.exec(form.get('text') ?? '');
    if (answer) answers.push(Number(answer[1]));
    return message(Number(form.get('chat_id')));
  };
  const model = (messages: { role: string }[], stream: boolean, usesTool: boolean) => {
    const history = messages.filter(({ role }) => role === 'user' || role === 'assistant').length - 1;
    const call = { index: 0, id: `call_${++serial}`, type: 'function', function: { name: 'todo', arguments: '{}' } };
    const reply = usesTool
      ? { role: 'assistant', content: 'Let me look.', tool_calls: [call] }
      : { role: 'assistant', content: `history${history}`, reasoning_content: 'Private thoughts.' };
    const body = JSON.stringify({
      id: 'c',
      choices: [{ index: 0, message: reply, delta: reply, finish_reason: usesTool ? 'tool_calls' : 'stop' }],
    });
    return stream ? ['text/event-stream', `data: ${body}\n\ndata: [DONE]\n\n`] : ['application/json', body];
  };
  const server = createServer(async (request, response) => {
    const [body, path] = [await text(request).catch(() => ''), request.url ?? ''];
    if (path.endsWith('/chat/completions')) {
      const { messages, stream, tools } = JSON.parse(body);
      // Without tools it is a request for a title.
      if (tools) requests.push(messages);
      // Hermes joins a message that is still unanswered to the next one.
      const asked: string = tools
        ? messages
            .findLast(({ role }: { role: string }) => role === 'user')
            .content.split('\n\n')
            .at(-1)
        : '';
      const usesTool = asked.includes('PRACTICE_TOOL') && messages.at(-1).role === 'user';
      while (asked.includes('PRACTICE_HOLD') && !usesTool && !existsSync(join(home, 'release-turns'))) {
        if (response.destroyed) return hangUps++;
        await sleep(25);
      }
      if (asked.includes('PRACTICE_FAIL') && !usesTool)
        return response.writeHead(400).end('{"error": {"message": "No."}}');
      const [type, answer] = model(messages, stream, usesTool);
      return response.writeHead(200, { 'content-type': type }).end(answer);
    }
    if (!path.startsWith('/bot')) return response.writeHead(404).end();
    response.end(JSON.stringify({ ok: true, result: await telegram(path.split('/')[2], new URLSearchParams(body)) }));
  });
  const port = await freePort();
  await once(server.listen(port, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());

  const type = (id: number, text: string) => {
    const from = { id, is_bot: false, first_name: 'Ada' };
    const entities = text.startsWith('/') ? [{ type: 'bot_command', offset: 0, length: text.length }] : [];
    updates.push({ update_id: ++serial, message: { ...message(id), from, text, entities } });
  };
  const say = async (id: number, text: string) => {
    type(id, text);
    await eventually(() => expect(answers).not.toEqual([]), WAIT_MS);
    return answers.shift()!;
  };
  return { url: `http://127.0.0.1:${port}`, type, say, sent, requests, hangUps: () => hangUps };
}
