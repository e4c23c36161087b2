import { join } from 'node:path';
import { chooseChat, homeChannels, readHermesConfig } from '@agent-cpr/hermes';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { finalAnswer } from '../../../packages/hermes/src/chat/answer.ts';
import type { Row } from '../../../packages/hermes/src/chat/transcript.ts';
import { scratch, write } from '../../support/scratch.ts';

const user = (content: string): Row => ({ role: 'user', content, finishReason: null, callsTools: 0 });
const said = (content: string, finishReason: string | null = 'stop'): Row => ({
  role: 'assistant',
  content,
  finishReason,
  callsTools: 0,
});
const answer = (streamed: string, rows: Row[], wasSettled = true) =>
  finalAnswer({ prompt: 'peer', streamed, rows: [user('peer'), ...rows], wasSettled });

test.each([
  [
    'remarks between tool calls',
    'Looking.\n\nDone.',
    [{ ...said('Looking.'), callsTools: 1 as const }, said('Done.')],
    'Done.',
  ],
  ['reasoning', '<think>hm</think>Yes', [said('<think>hm</think>Yes')], 'Yes'],
  ["Hermes' own error text", '', [said('I apologize, but I encountered repeated errors', null)], undefined],
  ['the stand-in for silence', '', [said('(empty)')], undefined],
  ['the breaks in a long answer', 'One two', [said('One ', 'length'), user('Go on'), said('two')], 'One two'],
  ["the owner's reply that came later", 'Mine', [user('owner'), said('Mine'), said('Private')], 'Mine'],
])('an answer leaves out %s', (_, streamed, rows, expected) => expect(answer(streamed, rows)).toBe(expected));

test('without a stream, the store is believed only when no other turn can have written', () => {
  expect(answer('', [said('Mine')])).toBe('Mine');
  expect(answer('', [said('Late')], false)).toBeUndefined();
});

test('once the owner has spoken, nothing leaves that was not on the stream of the turn', () => {
  const words = fc.constantFrom('a', 'b', 'ab', 'private');
  const row = fc.oneof(
    words.map(user),
    words.map((text) => said(text)),
    words.map((text) => said(text, 'length')),
  );
  fc.assert(
    fc.property(fc.array(row), fc.array(row), fc.constantFrom('', 'a', 'bab'), (before, after, streamed) =>
      streamed.endsWith(answer(streamed, [...before, user('owner'), ...after]) ?? ''),
    ),
  );
});

const entry = (chat_id: string, chat_type: string, session_id: string, more = {}) => ({
  [`agent:main:${session_id}`]: { session_id, chat_type, origin: { platform: 'matrix', chat_id }, ...more },
});
const routing = {
  ...entry('!a:x', 'dm', 'owner'),
  ...entry('!b:x', 'dm', 'stranger', { updated_at: '2030' }),
  ...entry('!c:x', 'group', 'ada'),
  ...entry('!c:x', 'group', 'bob'),
  ...entry('!d:x', 'dm', 'stuck', { suspended: true }),
};
const choose = (home: string, named?: string) =>
  chooseChat(routing, [{ platform: 'matrix', chat: home }], named).sessionId;

test('the chat is the private home channel or the one named, and never a guess', () => {
  expect(choose('!a:x')).toBe('owner');
  expect(choose('!a:x', 'matrix:!b:x')).toBe('stranger');
  expect(choose('!a:x', 'agent:main:ada')).toBe('ada');
  expect(() => choose('!c:x')).toThrow('not a private chat');
  expect(() => choose('!a:x', 'matrix:!c:x')).toThrow('each of 2 people');
  expect(() => choose('!d:x')).toThrow('no session');
  expect(() => choose('!a:x', 'matrix')).toThrow('no session');
});

test('home channels come from .env and config.yaml, for enabled platforms only', async () => {
  const home = scratch();
  write(
    join(home, '.env'),
    '\uFEFFTELEGRAM_HOME_CHANNEL="1"\r\nTELEGRAM_HOME_CHANNEL_THREAD_ID=7\r\nTELEGRAM_BOT_TOKEN=t\r\nSLACK_HOME_CHANNEL=C\r\n',
  );
  write(join(home, 'config.yaml'), 'platforms:\n  discord: {enabled: true, home_channel: {chat_id: "2"}}\n');
  expect(homeChannels(await readHermesConfig(home), {})).toEqual([
    { platform: 'discord', chat: '2' },
    { platform: 'telegram', chat: '1', thread: '7' },
  ]);
});
