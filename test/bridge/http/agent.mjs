// A scripted agent for the command backend's JSON mode. The message's text says what it does.
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

const { text } = JSON.parse(readFileSync(0, 'utf8'));
const [word] = text.split(' ');
const results = {
  ask: { state: 'input-required', answer: 'Which disk?' },
  refuse: { state: 'rejected', reason: 'Not today.' },
  bare: { answer: 'Just this.', labels: { reply_as: 'message' } },
  long: { answer: '語'.repeat(45_000) },
  files: {
    artifacts: [
      {
        name: 'report',
        parts: [{ data: { count: 42 } }, { raw: 'aGk=', filename: 'a.txt', media_type: 'text/plain' }],
      },
    ],
  },
};

if (word === 'wait') await sleep(600_000);
console.log(JSON.stringify(results[word] ?? { answer: `Heard: ${word}` }));
