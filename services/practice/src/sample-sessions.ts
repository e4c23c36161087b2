import type { Message, Store } from './store.ts';

export const SAMPLE_SESSIONS = {
  cli: '20260105_081500_c11c11',
  chat: '20260105_090000_ada0ada0',
  subagent: '20260105_090200_5ab5ab',
  corrupt: '20260105_093000_badc0de5',
} as const;

export const SAMPLE_CHATS = { chat: '424242', corrupt: '515151' } as const;

const exchange = (question: string, answer: string): Message[] => [
  { role: 'user', content: question },
  { role: 'assistant', content: answer },
];

export function addSampleSessions(store: Store): void {
  const { cli, chat, subagent, corrupt } = SAMPLE_SESSIONS;
  const minutesAgo = (minutes: number): number => Date.now() - minutes * 60_000;
  const call = JSON.stringify([{ id: 'call_1', type: 'function', function: { name: 'terminal', arguments: '{}' } }]);

  store.append({ id: cli, source: 'cli' }, exchange('Which kernel is this?', 'Linux 6.1.'), minutesAgo(90));
  store.append(
    { id: store.route(SAMPLE_CHATS.chat, chat), source: 'telegram', title: 'Disk space' },
    [
      { role: 'user', content: 'How full is the disk?' },
      { role: 'assistant', content: '', tool_calls: call },
      { role: 'tool', content: '/srv 61%', tool_call_id: 'call_1' },
      { role: 'assistant', content: 'It is 61% full.' },
    ],
    minutesAgo(45),
  );
  store.append(
    { id: subagent, source: 'subagent', parent: chat },
    exchange('Count the backups.', 'There are 14.'),
    minutesAgo(43),
  );
  store.append(
    { id: store.route(SAMPLE_CHATS.corrupt, corrupt), source: 'telegram', title: 'Certificates' },
    [
      { role: 'user', content: 'Renew the certificates.' },
      { role: 'assistant', content: '', tool_calls: call.slice(0, 40) },
      { role: 'user', content: 'Are you still there?' },
    ],
    minutesAgo(15),
  );
}
